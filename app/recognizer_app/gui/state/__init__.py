"""What the pages share: the store, the list of targets, and the queue of trainings."""
