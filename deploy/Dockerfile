FROM python:3.11-slim
RUN apt-get update && apt-get install --yes --no-install-recommends tesseract-ocr tesseract-ocr-spa \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml constraints.txt README.md LICENSE /iris/
COPY src /iris/src
RUN pip install --no-cache-dir --constraint /iris/constraints.txt '/iris[cluster]'
COPY deploy/config.toml /etc/iris.toml
RUN useradd --create-home iris && install --directory --owner iris /home/iris/state /home/iris/models
USER iris
ENV IRIS_HOME=/home/iris/state HF_HOME=/home/iris/models IRIS_RESIDENT=0
ENTRYPOINT ["iris", "--config", "/etc/iris.toml"]
