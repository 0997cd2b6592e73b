# A worker for a shared cluster. See docs/reference/team.md.
FROM golang:1.26.8-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -tags=disable_grpc_modules,release -trimpath -ldflags='-s -w' -o /starter ./cmd/starter

FROM hashicorp/terraform:1.15.5 AS terraform

FROM debian:12.12-slim
# Terraform fetches modules with git and ssh. curl makes the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 starter
COPY --from=terraform /bin/terraform /usr/local/bin/
COPY --from=build /starter /usr/local/bin/
USER starter
ENV HOME=/home/starter USER=starter
WORKDIR /home/starter
HEALTHCHECK --interval=10s CMD ["curl", "--fail", "--silent", "--show-error", "http://127.0.0.1:9464/healthz"]
ENTRYPOINT ["starter"]
CMD ["worker", "--listen", "127.0.0.1:9464"]
