"""A source that is a file, a glob, a folder or a URL."""

from etl.files.questions import QuestionError
from etl.files.settings import FileSettings, ForecastFileSettings
from etl.source import Context, Observations


class FileSource(FileSettings):
    def fetch(self, context: Context) -> Observations:
        from etl.files.reader import Files, Reader  # most commands read the settings, and no file

        reader = Reader(self, Files(self, context)).run()
        if isinstance(reader.error, QuestionError):
            from etl.propose.choices import tried

            raise tried(reader, reader.error)
        if reader.error:
            raise reader.error
        return reader.observations


class ForecastSource(ForecastFileSettings):
    def fetch(self, context: Context) -> Observations:
        from etl.files.forecast_files import read_forecast_files

        return read_forecast_files(self, context.folder)
