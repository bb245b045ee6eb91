def pytest_collectstart(collector):
    # nbval runs cells without history, so the kernel numbers them all alike.
    if collector.path.suffix == ".ipynb":
        collector.sanitize_patterns[r"In\[\d+\]"] = "In[n]"
