"""What a handler changes before it forwards a call is checked and sent."""

import types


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
