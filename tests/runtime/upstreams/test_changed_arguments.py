"""What a handler changes before it forwards a call is checked and sent."""

import types

import msgspec
import pytest


def test_a_list_that_is_changed_in_place(front):
    sizes = {"type": "array", "items": "integer", "maxItems": 2}
    shop = front(parameters={"sizes": sizes})

    @shop.module("shop").implements.look
    def look(args, gate):
        args.sizes.append(9)
        return gate.forward(args)

    gate = shop.open(types.SimpleNamespace(look=look))
    assert gate.call("look", {"sizes": [1]}).status == "ok"
    assert gate.call("look", {"sizes": [1, 2]}).status != "ok"
    assert shop.sent() == [{"sizes": [1, 9]}]


@pytest.mark.parametrize("keys", [{"max_calls": 1}, {"effect": "irreversible"}])
def test_changed_arguments_are_one_run_and_need_their_own_approval(front, keys):
    shop = front(parameters={"size": "integer"}, **keys)

    @shop.module("shop").implements.look
    def look(args, gate):
        return gate.forward(msgspec.structs.replace(args, size=3))

    gate = shop.open(types.SimpleNamespace(look=look))
    gate.call("look", {"size": 2})
    asked = []
    while gate.pending and len(asked) < 5:
        asked.append(gate.pending[0].arguments["size"])
        gate.resume(gate.pending[0])
    assert (asked, shop.sent()) == ([2, 3] * ("effect" in keys), [{"size": 3}])
    assert gate.call("look", {"size": 2}).status != "ok"
