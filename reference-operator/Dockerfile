# From the repository's root: docker build -f reference-operator/Dockerfile -t IMAGE .
ARG GO_IMAGE=docker.io/library/golang:1.26
FROM ${GO_IMAGE} AS build
ARG VERSION=dev
WORKDIR /src
COPY go.mod go.sum ./
COPY reference-operator reference-operator
RUN CGO_ENABLED=0 go build -ldflags="-s -w -X main.version=${VERSION}" -o /manager ./reference-operator/cmd/manager

FROM scratch
COPY --from=build /manager /manager
USER 65532:65532
ENTRYPOINT ["/manager"]
