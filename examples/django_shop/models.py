from django.db import models


class Order(models.Model):
    state = models.CharField(max_length=10, default="unpaid")


def leave_unpaid(order_id: int, state: str) -> bool:
    """A payment and the deadline can race. Both change only an unpaid order, so just one wins."""
    return Order.objects.filter(pk=order_id, state="unpaid").update(state=state) == 1
