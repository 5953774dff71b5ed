# From the repository's root:
#   docker build -f deploy/docker/Dockerfile --target control -t pipit .
#   docker build -f deploy/docker/Dockerfile --target edge -t pipit-edge .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY shared shared
COPY control control
COPY edge edge
ARG TARGETOS TARGETARCH VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X pipit/shared/cli.version=$VERSION" -o /out/ ./control/cmd/pipit ./edge/cmd/pipit-edge
RUN mkdir -p /state/pipit-edge

FROM gcr.io/distroless/static-debian12:nonroot AS base
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV PIPIT_LOG_FORMAT=json

FROM base AS edge
COPY --from=build /out/pipit-edge /usr/local/bin/
# A new volume takes this folder's owner.
COPY --from=build --chown=65532:65532 /state/ /var/lib/
ENV PIPIT_DATA_DIR=/var/lib/pipit-edge PIPIT_OPS_LISTEN=:8083
VOLUME /var/lib/pipit-edge
EXPOSE 8080 8083
ENTRYPOINT ["pipit-edge"]

FROM base AS control
COPY --from=build /out/pipit /usr/local/bin/
ENV PIPIT_LISTEN=:8081 PIPIT_INTERNAL_LISTEN=:8082
EXPOSE 8081 8082
ENTRYPOINT ["pipit"]
CMD ["serve"]
