"""Translating a kernel that allocates nothing: no reference is counted, and an element is one address."""

from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering
from numba.np.arrayobj import load_item, store_item

from recognizer.jit.instructions import array_at


class Lowering(lowering.Lower):  # type: ignore[misc]
    """Only a literal index counts from the end. Testing the others for a minus sign would slow every loop."""

    def __init__(self, context: Any, *others: Any, **keywords: Any) -> None:
        super().__init__(context.subtarget(enable_nrt=False), *others, **keywords)

    def delvar(self, name: str) -> None:
        """There is nothing to release."""

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        if expression.op in ("getitem", "static_getitem"):
            index = expression.index if expression.op == "getitem" else expression.index_var
            if element := self._element(expression.value, index):
                array, address, sides = element
                if sides:
                    return array_at(self.context, self.builder, kind, address, sides)
                return self.context.cast(
                    self.builder, load_item(self.context, self.builder, array, address), array.dtype, kind
                )
        return super().lower_expr(kind, expression)

    def lower_inst(self, statement: Any) -> Any:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            index = statement.index if isinstance(statement, ir.SetItem) else statement.index_var
            if (element := self._element(statement.target, index)) and not element[2]:
                array, address, _ = element
                value = self._cast_var(statement.value, array.dtype)
                return store_item(self.context, self.builder, array, value, address)
        return super().lower_inst(statement)

    def _element(self, variable: Any, index: Any) -> tuple[Any, Any, list[Any]] | None:
        """Return a contiguous array's type, the address at some integers, and the sides that are left from there."""
        array, builder = self.typeof(variable.name), self.builder
        if not (type(array) is types.Array and array.layout == "C" and index is not None):
            return None
        if self.context.enable_boundscheck:  # For the fuzzer, numba's own code checks every index.
            return None
        given = self.typeof(index.name)
        kinds = list(given) if isinstance(given, types.BaseTuple) else [given]
        if not all(isinstance(each, types.Integer) for each in kinds) or self._counts_back(index):
            return None
        value, fields = self.loadvar(index.name), self.context.data_model_manager[array]
        indices = cgutils.unpack_tuple(builder, value) if isinstance(given, types.BaseTuple) else [value]
        data, shape = (fields.get(builder, self.loadvar(variable.name), field) for field in ("data", "shape"))
        sides = cgutils.unpack_tuple(builder, shape) if array.ndim > 1 else [None]
        offset = self.context.cast(builder, indices[0], kinds[0], types.intp)
        for axis in range(1, array.ndim):
            offset = builder.mul(offset, sides[axis])
            if axis < len(kinds):
                offset = builder.add(offset, self.context.cast(builder, indices[axis], kinds[axis], types.intp))
        return array, builder.gep(data, [offset]), sides[len(kinds) :]

    def _counts_back(self, index: Any) -> bool:
        definitions = self.func_ir._definitions[index.name]
        made = definitions[0] if len(definitions) == 1 else None
        if isinstance(made, ir.Const):
            return bool(min(made.value if isinstance(made.value, tuple) else [made.value]) < 0)
        return isinstance(made, ir.Expr) and made.op == "build_tuple" and any(map(self._counts_back, made.items))
