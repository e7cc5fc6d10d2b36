from django.db import transaction
from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.views.decorators.http import require_POST

from examples.django_shop.jobs import close_order
from examples.django_shop.models import Order, leave_unpaid


@require_POST
@transaction.atomic
def place_order(request: HttpRequest) -> JsonResponse:
    order = Order.objects.create()
    close_order.in_transaction().using(
        delay=request.GET.get("pay_within", "30m"), key=f"order-{order.pk}"
    ).submit(order_id=order.pk)
    return JsonResponse({"id": order.pk}, status=201)


@require_POST
@transaction.atomic
def pay(request: HttpRequest, order_id: int) -> JsonResponse:
    if not leave_unpaid(order_id, "paid"):
        return JsonResponse({"error": "The order is not waiting for payment."}, status=409)
    close_order.in_transaction().cancel(key=f"order-{order_id}")
    return JsonResponse({"state": "paid"})


def show_order(request: HttpRequest, order_id: int) -> JsonResponse:
    return JsonResponse({"state": get_object_or_404(Order, pk=order_id).state})


urlpatterns = [
    path("orders", place_order),
    path("orders/<int:order_id>", show_order),
    path("orders/<int:order_id>/payment", pay),
]
