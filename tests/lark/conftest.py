from tests.support.lark import lark  # noqa: F401  (fixture)
