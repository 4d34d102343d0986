// The page's heading, its menus, and the account of the input at its foot.

const outcomeCells = [...document.querySelectorAll("[data-outcome]")].map((cell) => ({ cell, usual: cell.textContent }));
const usualLeftOut = byId("left-out").textContent;

function offerMenus() {
  const { keys, keyCount } = run;
  byId("key").hidden = keyCount < 2;
  write(
    "key",
    element("option", { value: "" }, keyCount > keys.length ? `All ${count(keyCount)} keys` : "All keys"),
    keys.map(({ name, posts }) => element("option", { value: name }, `${name} (${count(sum(posts))})`)),
    keyCount > keys.length && element("option", { disabled: "" }, "Others: topictide report --key"),
  );
  for (const id of ["from", "to"]) write(id, run.starts.map((start) => element("option", {}, briefTime(start))));
}

function drawHeading(view) {
  const { first, last, key } = view;
  const posts = sum(view.posts.slice(first, last + 1));
  const length = lengthInWords(run.slotLength).replace(/^(?=\D)/, "one ");
  write("title", `${counted(posts, "post")}, `, element("span", {}, periodsInWords(first, last)));
  write("summary", `Slots of ${length}`, view.showsKeys && `, ${counted(run.keyCount, "key")}`, key && [", key ", element("bdi", {}, key.name)], ". Times are UTC.");
  write("found", view.found.note);
  byId("key").value = key?.name ?? "";
  [byId("from").selectedIndex, byId("to").selectedIndex] = [first, last];

  const disable = (id, disabled) => byId(id).setAttribute("aria-disabled", disabled); // keeps the focus
  for (const id of ["zoom-all", "zoom-out"]) disable(id, last - first === LAST_PERIOD);
  disable("zoom-in", last - first < FEWEST_ZOOMED);
  disable("previous", view.period === 0);
  disable("next", view.period === LAST_PERIOD);
  drawOutcomes(key);
}

/** A record that is unreadable or has no usable date is counted under no key. */
function drawOutcomes(key) {
  const leftOut = key ? sum(Object.values(key.leftOut)) : 0;
  const own = key ? { ...key.leftOut, clustered: sum(key.posts), read: sum(key.posts) + leftOut } : {};
  write("left-out", !key ? usualLeftOut : leftOut ? `${count(leftOut)} left out` : "About this run");
  write("outcomes-scope", key && [" of key ", element("bdi", {}, key.name)]);
  for (const { cell, usual } of outcomeCells) {
    const number = own[cell.dataset.outcome];
    cell.textContent = number === undefined ? usual : count(number);
    cell.parentElement.classList.toggle("of-all-keys", Boolean(key) && number === undefined);
  }
}
