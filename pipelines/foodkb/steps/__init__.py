"""The steps of the cycle. A person, a DAG task and a DVC stage all run these."""
