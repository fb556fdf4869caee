"""Starts and stops the local Airflow and Label Studio."""
