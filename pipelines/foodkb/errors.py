"""The one exception that users are meant to see."""


class FoodkbError(Exception):
    """A mistake or an outage that the user can mend. The message gives the cause and the cure."""
