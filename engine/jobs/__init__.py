"""The pipeline that fills a study."""
