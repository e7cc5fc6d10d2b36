# One image for nodes, executors, the bridge and the command line. From the repository's root:
#   docker build -f deploy/Dockerfile -t tickwell:0.1.0 .

FROM python:3.15-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/tickwell \
    && /opt/tickwell/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.15-slim
RUN useradd --uid 10001 --user-group --create-home --home-dir /app tickwell
COPY --from=build /opt/tickwell /opt/tickwell
ENV PATH=/opt/tickwell/bin:$PATH PYTHONUNBUFFERED=1
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /app
# The API, the console and the metrics.
EXPOSE 7470 7480 7490
ENTRYPOINT ["tickwell"]
CMD ["--help"]
