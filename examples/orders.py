"""The SQLAlchemy model that the Flask and FastAPI examples share."""

from sqlalchemy import String, Update, update
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[str] = mapped_column(String(10), default="unpaid")


def leave_unpaid(order_id: int, state: str) -> Update:
    """A payment and the deadline can race. Both change only an unpaid order, so just one wins."""
    return update(Order).where(Order.id == order_id, Order.state == "unpaid").values(state=state)
