"""An ONNX file with the manners of a scikit-learn estimator. Only a model's own process imports this."""

from contextlib import suppress
from typing import IO, Any

import numpy as np
import pandas as pd

from tenure.errors import Refused
from tenure.models import protobuf
from tenure.models.frames import columns_named
from tenure.models.spellings import Spelling
from tenure.schema import Schema
from tenure.tables.outcomes import evident_positive

with suppress(ImportError):
    import onnxruntime

# Field numbers in onnx.proto: of a model, a graph, a node and an attribute.
GRAPH, NODE = 7, 1
NODE_INPUT, NODE_OUTPUT, NODE_ATTRIBUTE = 1, 2, 5
NAME, INTEGERS, TEXTS = 1, 8, 9
DTYPES = {"float": "float32", "double": "float64", "string": "object"}


def load(file: IO[bytes], schema: Schema) -> "Graph":
    if "onnxruntime" not in globals():
        raise Refused("ONNX files need the onnxruntime package. Ask an administrator to install tenure[onnx].")
    return Graph(file.read(), schema)


class Graph:
    def __init__(self, content: bytes, schema: Schema) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Given as bytes, it can find external data only in the working directory, which is empty.
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        self._inputs = self._session.get_inputs()
        classes, levels = _labels_in(content, [each.name for each in self._inputs])
        self._name_inputs(schema)
        self.spellings_ = {
            each.name: Spelling(levels[each.name], as_text=True) for each in self._inputs if _dtype(each) == "object"
        }
        outputs = self._session.get_outputs()
        scores = [each for each in outputs if "map(" in each.type or _dtype(each).startswith("float")]
        if not scores:
            raise Refused("It gives no probability, score or value. Export it with its probabilities.")
        self._output = next((each for each in scores if "prob" in each.name.lower()), scores[0])
        width = self._output.shape[-1] if len(self._output.shape) == 2 else 1
        if not classes and schema.task != "regression" and isinstance(width, int) and width > 1:
            classes = _evident_classes(width, schema)
        if classes:
            self.classes_, self.predict_proba = classes, self.predict

    def predict(self, rows: pd.DataFrame | np.ndarray) -> np.ndarray:
        if isinstance(rows, np.ndarray):
            feeds = {self._inputs[0].name: self._typed(rows, self._inputs[0])}
        else:
            feeds = {each.name: self._typed(rows[[each.name]].to_numpy(), each) for each in self._inputs}
        step = 1 if self._inputs[0].shape[:1] == [1] else len(rows)
        batches = ({name: cells[at : at + step] for name, cells in feeds.items()} for at in range(0, len(rows), step))
        return np.concatenate([self._run(batch) for batch in batches])

    def _run(self, feeds: dict[str, np.ndarray]) -> np.ndarray:
        (scores,) = self._session.run([self._output.name], feeds)
        return np.array([[row[label] for label in self.classes_] for row in scores]) if type(scores) is list else scores

    def _name_inputs(self, schema: Schema) -> None:
        widths = [each.shape[1] if len(each.shape) == 2 else 1 for each in self._inputs]
        if any(len(each.shape) > 2 for each in self._inputs) or (len(widths) > 1 and set(widths) != {1}):
            raise Refused("It must take either one table of rows and columns, or one named input for each column.")
        names = [each.name for each in self._inputs]
        if len(names) > 1 or (widths == [1] and _are_columns(names, schema)):
            self.feature_names_in_ = names
        elif not isinstance(widths[0], int) or _dtype(self._inputs[0]) == "object":
            raise Refused("Its one input must be a fixed number of numeric columns. Export it with named inputs.")
        else:
            self.n_features_in_ = widths[0]

    def _typed(self, cells: np.ndarray, wanted: Any) -> np.ndarray:
        dtype = np.dtype(_dtype(wanted))
        if dtype.kind == "O":
            missing = "nan" if "nan" in self.spellings_[wanted.name].known else ""
            cells = np.where(pd.isna(cells), missing, cells)
        elif dtype.kind in "iub" and (cells.astype(float) % 1 != 0).any():
            raise Refused(f"The model takes only whole numbers for {wanted.name}, with none missing.")
        return (cells[:, 0] if len(wanted.shape) == 1 else cells).astype(dtype)


def _dtype(tensor: Any) -> str:
    name = tensor.type.removeprefix("tensor(").removesuffix(")")
    return DTYPES.get(name, name)


def _are_columns(names: list[str], schema: Schema) -> bool:
    with suppress(Refused):
        return bool(columns_named(names, schema))
    return False


def _evident_classes(width: int, schema: Schema) -> list[Any]:
    numbered = [str(index) for index in range(width)]
    if set(schema.classes) == set(numbered) or (width == 2 and evident_positive(schema.classes)):
        return list(range(width))
    raise Refused("It does not say which class each probability is for. Export it with its class labels (ZipMap).")


def _labels_in(content: bytes, inputs: list[str]) -> tuple[list[Any], dict[str, list[str]]]:
    """The model's classes, and for each input the text levels listed by the encoders that it feeds."""
    classes: list[Any] = []
    levels: dict[str, dict[str, None]] = {name: {} for name in inputs}
    sources = {name: {name} for name in inputs}
    for node in protobuf.parts(protobuf.parts(memoryview(content), GRAPH)[0], NODE):
        feeding = {source for name in protobuf.texts(node, NODE_INPUT) for source in sources.get(name, ())}
        sources |= dict.fromkeys(protobuf.texts(node, NODE_OUTPUT), feeding)
        for attribute in protobuf.parts(node, NODE_ATTRIBUTE):
            # The name comes first, and the rest may be a whole forest.
            number, value = next(protobuf.fields(attribute))
            name = str(value, "utf-8") if number == NAME and not isinstance(value, int) else ""
            if name.startswith("classlabels_"):
                classes = protobuf.texts(attribute, TEXTS) or protobuf.integers(attribute, INTEGERS) or classes
            elif name in ("cats_strings", "keys_strings"):
                for source in feeding:
                    levels[source] |= dict.fromkeys(protobuf.texts(attribute, TEXTS))
    return classes, {name: list(known) for name, known in levels.items()}
