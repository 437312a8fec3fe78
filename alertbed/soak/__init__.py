"""Storms of alerts, graded: is anything lost, and do the answers stay right?"""
