"""Find what people are talking about in posts and documents.

    result = topictide.lda(frame, topics=10)
    result.topics.to_pandas()

`stream`, `lda` and `mfw` run a whole pipeline, and `open_run` opens a stored run. `DetectTopics`,
`FindLdaTopics` and `ClusterByWordsets` are the same methods as steps of your own Beam pipeline.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from transforms.errors import UserError
from transforms.version import VERSION

if TYPE_CHECKING:
    from stateful.detect_topics import Detected, DetectTopics
    from stateful.settings import Settings
    from topictide.exporting import export
    from topictide.functions import lda, mfw, stream
    from topictide.results import CorpusResult, Result, StreamResult, open_run
    from transforms.corpus.beam import Found
    from transforms.lda.beam import FindLdaTopics
    from transforms.lda.method import Lda
    from transforms.text import TextOptions, tokenize
    from transforms.text.beam import TokenizeTexts
    from transforms.wordsets.beam import ClusterByWordsets
    from transforms.wordsets.method import Mfw

__version__ = VERSION
__all__ = [
    "ClusterByWordsets",
    "CorpusResult",
    "DetectTopics",
    "Detected",
    "FindLdaTopics",
    "Found",
    "Lda",
    "Mfw",
    "Result",
    "Settings",
    "StreamResult",
    "TextOptions",
    "TokenizeTexts",
    "UserError",
    "__version__",
    "export",
    "lda",
    "mfw",
    "open_run",
    "stream",
    "tokenize",
]

# Beam, Arrow and numba take seconds to import, so each name is loaded on first use.
_MODULES = {
    "stateful.detect_topics": ("Detected", "DetectTopics"),
    "stateful.settings": ("Settings",),
    "topictide.exporting": ("export",),
    "topictide.functions": ("lda", "mfw", "stream"),
    "topictide.results": ("CorpusResult", "Result", "StreamResult", "open_run"),
    "transforms.corpus.beam": ("Found",),
    "transforms.lda.beam": ("FindLdaTopics",),
    "transforms.lda.method": ("Lda",),
    "transforms.text": ("TextOptions", "tokenize"),
    "transforms.text.beam": ("TokenizeTexts",),
    "transforms.wordsets.beam": ("ClusterByWordsets",),
    "transforms.wordsets.method": ("Mfw",),
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                from topictide.quiet import quiet_libraries

                with quiet_libraries():
                    globals()[name] = getattr(import_module(module), name)
                return globals()[name]
        raise AttributeError(f"module 'topictide' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
