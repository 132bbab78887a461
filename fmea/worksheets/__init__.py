"""A version's worksheet and its revisions: starting, showing, comparing and approving."""
