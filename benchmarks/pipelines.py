"""A user's item pipelines. They look at every item and change none, so that the rows can still be compared."""


class Plain:
    fields = 0

    def process_item(self, item):
        self.fields += len(item) if isinstance(item, dict) else 0
        return item


class Declared(Plain):
    needs_one_process = False
    needs_unchanged_pages = False
