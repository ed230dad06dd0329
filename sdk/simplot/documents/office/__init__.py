"""Reads the charts of PPTX, DOCX and XLSX files from their own data."""
