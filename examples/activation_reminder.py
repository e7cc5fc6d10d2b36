"""Remind a user who has not activated their account after 24 hours."""

from datetime import timedelta

from examples.database import send_mail, transaction
from tickwell import App, current_run

app = App("shop")


def sign_up(email: str, remind_after: timedelta = timedelta(hours=24)) -> None:
    with transaction() as db:
        db.execute("INSERT OR IGNORE INTO users (email) VALUES (?)", (email,))
        # Signing up again starts the wait again. A reminder that is days late is not sent at all.
        reminder = remind.using(delay=remind_after, key=email, if_exists="replace", expires="2d")
        reminder.submit(email)


def activate(email: str) -> None:
    with transaction() as db:
        db.execute("UPDATE users SET activated = 1 WHERE email = ?", (email,))
    remind.cancel(key=email)


@app.job
def remind(email: str) -> None:
    """Remind a user to activate their account."""
    # The cancel only saves a run. This check is what keeps the mail from an active user.
    with transaction() as db:
        query = "SELECT 1 FROM users WHERE email = ? AND NOT activated"
        waiting = db.execute(query, (email,)).fetchone()
    if waiting:
        send_mail(email, "Your account is one click away.", once_for=f"run-{current_run().id}")
