"""Usage: scrape.py URL. Reads metrics with Prometheus's own parser, and prints a line for each."""
import sys
import urllib.request

from prometheus_client.parser import text_string_to_metric_families

with urllib.request.urlopen(sys.argv[1]) as page:
    for family in text_string_to_metric_families(page.read().decode()):
        assert family.type in ("counter", "gauge") and family.documentation, family
        for sample in family.samples:
            labels = [f"{key}={value}" for key, value in sorted(sample.labels.items())]
            print(",".join([sample.name, *labels]), round(sample.value))
