from django.db import models


class Message(models.Model):
    """Something with a `title` and a `body` that Tenure tells people. See `tenure_core.quoting`."""

    # The parts of the title or body, where that quotes a record. Its own column is then empty.
    quoting = models.JSONField(default=dict)

    class Meta:
        abstract = True

    @property
    def title_in_words(self) -> str:
        return " ".join(self._in_words("title").split())

    @property
    def body_in_words(self) -> str:
        return self._in_words("body")

    def _in_words(self, name: str) -> str:
        from tenure_core.quoting import in_words

        return in_words(self.quoting.get(name, getattr(self, name)))
