# Build from the project's root: docker build -f deploy/Dockerfile -t tenure .
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-liberation fonts-dejavu-core fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/tenure tenure \
    && install -d -o tenure -m 700 /var/lib/tenure/keys

COPY requirements.txt /source/
RUN pip install --no-cache-dir --no-deps -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source

USER tenure
WORKDIR /var/lib/tenure
ENV TENURE_HOME=/var/lib/tenure/home TENURE_LOG_FORMAT=json
EXPOSE 8000
ENTRYPOINT ["tenure"]
CMD ["web", "--host", "0.0.0.0"]
