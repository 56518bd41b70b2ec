#!/usr/bin/python3
"""A search engine that indexes made-up pages and answers queries, until it is killed."""
import collections
import hashlib
import re


class Index:
    def __init__(self):
        self.pages_with = collections.defaultdict(collections.Counter)

    def add(self, number, text):
        for word in words(text):
            self.pages_with[word][number] += 1

    def search(self, query):
        scores = sum((self.pages_with[word] for word in words(query)), collections.Counter())
        return sorted(scores, key=lambda number: -scores[number])[:10]


def words(text):
    for match in re.finditer(r"[a-f]+", text):
        yield match.group()


def fetch(number):
    return hashlib.shake_128(b"page %d" % number).hexdigest(1000)


def main():
    while True:
        index = Index()
        for number in range(200):
            index.add(number, fetch(number))
        for number in range(10):
            index.search(fetch(number)[:200])


main()
