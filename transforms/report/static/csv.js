// Save a table as CSV that a spreadsheet opens rightly, by the rules of transforms/export/csv_file.py.

const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const MISREAD = /^(\d{12,}|0\d+|\d+(\.\d+)?[eE][+-]?\d+|\d{1,2}[-/:]\d{1,2})$/;

function csvField(value) {
  if (value instanceof Date) return value.toISOString().replace("T", " ").replace(/\.\d+Z/, "");
  if (typeof value !== "string") return value ?? "";
  const guard = FORMULA.test(value) ? "'" : MISREAD.test(value) ? "\t" : "";
  return `"${guard}${value.replaceAll('"', '""')}"`;
}

/** The first row names the columns. */
function saveCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(csvField).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv;charset=utf-8" }));
  element("a", { href, download: `${name}.csv` }).click();
}
