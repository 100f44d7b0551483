FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN make clients VERSION="$VERSION" && mv "bin/orrery-linux-$(go env GOARCH)" bin/orrery

FROM debian:bookworm-slim
# git serves clones, curl is the health check, and tini collects what a cut-off git leaves running.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home --shell /usr/sbin/nologin orrery \
    && install -d -o orrery -g orrery -m 700 /data
# The server offers the clients that lie beside it.
COPY --from=build /src/bin/ /usr/local/bin/
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV ORRERY_LISTEN=:8080 ORRERY_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["tini", "--", "orreryd"]
CMD ["serve"]
