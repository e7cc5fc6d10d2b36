from tickwell.checks import checked_choice, checked_instant, checked_key, checked_text

__all__ = ["checked_choice", "checked_instant", "checked_key", "checked_text"]
