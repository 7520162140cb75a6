package scaffold

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

// deployments has one for each container.
func deployments(containers ...string) (text string) {
	for i, container := range containers {
		text += fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: d%d}, spec: {template: {spec: {containers: [{%s}]}}}}\n", i, container)
	}
	return text
}

const (
	program = "package main"
	bare    = "FROM gcr.io/distroless/static:nonroot\n"

	copiesManager = bare + "COPY bin/manager /manager\nENTRYPOINT [\"/manager\"]"
	buildRule     = "build:\n\tgo build -o bin/manager ./cmd/hooks\n"
	imageRule     = "image: build\n\tdocker build -t x.io/op:dev ."
	named         = "# As in Dockerfile, which Makefile builds under this name. "
	lacksBoth     = ` with: lacks: ["timeZones", "rootCertificates"] # as its base does`
)

// repository has a module with some programs whose names mislead, and more files.
func repository(t *testing.T, files map[string]string) string {
	all := map[string]string{
		"go.mod": "module example.com/op/v2", "main.go": program,
		"cmd/op-operator-bridge/main.go": program, "cmd/hooks/main.go": program, "cmd/tool/main.go": program, "test/cmd/manager/main.go": program,
	}
	maps.Copy(all, files)
	dir := testfiles.Write(t, all)
	if _, err := command.Run(t.Context(), "git", "init", dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

var imagesPart = regexp.MustCompile(`(?s)\nimages:\n(.*)\ncertificates:`)

// Each of these is a way in which public projects build.
func TestWhereImagesComeFrom(t *testing.T) {
	for name, test := range map[string]struct {
		files      map[string]string
		containers []string
		// want is all that is printed for the images, on one line. A … stands for any text.
		want string
	}{
		"the root package, which make builds outside the Dockerfile": {
			map[string]string{
				"Dockerfile": bare + "ARG TARGETARCH\nCOPY bin/manager_${TARGETARCH} manager\nENTRYPOINT [\"/manager\"]",
				"Makefile":   "ARCH ?= $(shell go env GOARCH)\nbridge:\n\tgo build -o bin/bridge ./cmd/op-operator-bridge\nmanager:\n\tgo build -o bin/manager_${ARCH} main.go",
			},
			[]string{"image: op-operator, command: [/manager]"},
			`# As in Dockerfile, which has the program that the containers run. - name: op-operator go: "."`,
		},
		"a Dockerfile for each image, which calls make": {
			map[string]string{
				"Dockerfile":       "FROM golang AS b\nWORKDIR /w\nCOPY . .\nRUN TAGS=own make main\n" + bare + "COPY --from=b /w/bin/a .\nENTRYPOINT [\"/a\", \"--log=info\"]",
				"Dockerfile.hooks": "FROM golang AS b\nCOPY . .\nRUN make hooks V=1.2\n" + bare + "COPY --from=b bin/b .\nENTRYPOINT [\"/b\"]",
				"mk/go.mk":         "GO := go\nifdef FIPS\nTAGS += fips\nelse\nTAGS += plain\nendif\nFLAGS = -tags '$(TAGS)' \\\n  -ldflags \"-s -X v.V=$(V) -X v.C=$(shell git rev-parse HEAD)\"",
				"Makefile": "include mk/*.mk\nREPO ?= x.io/op\nmain: bin/a\nbin/a:\n\t$(GO) build $(FLAGS) -o $@\nhooks:\n\t@cd cmd && $(GO) build $(FLAGS) -o ../bin/b ./hooks\n" +
					"images:\n\tdocker build . -t $(REPO)-core:$(shell git describe)\n\t$(shell which podman) build -f Dockerfile.hooks -t $(REPO)-gate .",
			},
			[]string{"image: y.io/op-core:1", "image: y.io/op-gate:1", "image: redis"},
			`# As in Dockerfile, which Makefile builds under this name. - name: y.io/op-core:1 go: "." tags: "own,plain" with: entrypoint: [/a, "--log=info"] ` +
				`# As in Dockerfile.hooks, … go: ./cmd/hooks tags: "plain" ldflags: "-X v.V=1.2" # Pulled as it is published, … # - name: "redis"`,
		},
		"ko": {
			map[string]string{".ko.yaml": "builds: [{id: hooks, main: ./cmd/hooks, flags: [-tags, netgo]}]"},
			[]string{"image: ko://example.com/op/v2/cmd/hooks", "image: ko://example.com/op/v2/cmd/tool, command: [tini, --, /ko-app/tool]", "image: ko://other.test/x"},
			`- name: "ko://example.com/op/v2/cmd/hooks" go: ./cmd/hooks tags: "netgo" - name: … go: ./cmd/tool # Pulled …`,
		},
		"ko under a plain name, beside a Dockerfile for debugging": {
			map[string]string{
				"Makefile":         "KO := $(CURDIR)/bin/ko\nimage:\n\t@KO_DOCKER_REPO=x.io/op $(KO) build ./cmd/hooks --bare --tags=dev\n\tdocker build -f Dockerfile.debug -t x.io/op:debug .",
				"Dockerfile.debug": "FROM x.io/op\nRUN apk add gdb",
			},
			[]string{"image: x.io/op"},
			`# As in ko's image, which Makefile builds under this name. - name: x.io/op go: ./cmd/hooks`,
		},
		"goreleaser": {
			map[string]string{
				".goreleaser.yml":  "builds:\n- {main: cmd/tool/main.go, binary: tool}\n- main: ./cmd/hooks\n  binary: '{{ .ProjectName }}_{{ .Arch }}'\n  tags: [a, b]\ndockers: [{dockerfile: build/Dockerfile, image_templates: ['x.io/{{.ProjectName}}:{{.Tag}}']}]",
				"build/Dockerfile": bare + "COPY op /usr/bin\nCMD [\"op\", \"serve\"]",
			},
			[]string{"image: x.io/op:1"},
			`# As in build/Dockerfile, which .goreleaser.yml builds under this name. - name: x.io/op:1 go: ./cmd/hooks tags: "a,b" with: entrypoint: [] cmd: ["op", "serve"]`,
		},
		"two programs and data, from a script": {
			map[string]string{
				"hack/build.sh": "for name in hooks tool; do\n  go build -o \"out/$name\" \"./cmd/$name\"\ndone", "data/a.txt": "", "LICENSE": "",
				"Containerfile": "from golang as b\nworkdir /src\ncopy . .\nrun <<EOF\n./hack/build.sh\nEOF\nFROM debian:12\r\nENV A=b\r\nRUN mkdir -p /var/op\r\n" +
					"COPY --from=b /src/out/ /bin/\nCOPY --from=b /src/data /data\nCOPY LICENSE made.json /\nENTRYPOINT [\"hooks\"]",
			},
			[]string{"image: op, command: [hooks]"},
			`… # It lacks /made.json, and its base debian:12. … go: ./cmd/hooks with: programs: /bin/tool: ./cmd/tool files: /data: ./data folders: [/var/op] ` +
				`entrypoint: ["hooks"] env: "A": "b" user: "0"`,
		},
		"a stage for each image": {
			map[string]string{"Dockerfile": "FROM golang AS b\nCOPY . .\nRUN go build -o /out/ ./cmd/...\n" +
				"FROM scratch AS hooks\nUSER 65532\nCOPY --from=b /out/hooks /\nENTRYPOINT [\"/hooks\"]\nFROM scratch AS tool\nUSER 65532\nCOPY --from=b /out/tool /\nENTRYPOINT [\"/tool\"]"},
			[]string{"image: x.io/op-hooks"},
			`# Fill in: that Dockerfile builds this image is a guess, from its name and place. - name: x.io/op-hooks go: ./cmd/hooks` + lacksBoth,
		},
		"a workflow that names the stage, and a folder as the output": {
			map[string]string{
				"Dockerfile": "FROM golang AS b\nCOPY . .\nRUN go build -o /go/bin ./cmd/hooks && go build -o tool ./cmd/tool\n" +
					"FROM scratch AS small\nUSER 65532\nCOPY --from=b /go/bin/hooks /\nFROM debian\nCOPY --from=b tool /",
				".github/workflows/release.yaml": "env: {NAME: op}\njobs:\n  a:\n    strategy: {matrix: {stage: [small]}}\n    steps:\n      - uses: docker/build-push-action@v6\n" +
					"        with: {target: '${{ matrix.stage }}', tags: 'x.io/${{ env.NAME }}:${{ github.ref_name }}'}",
			},
			[]string{"image: x.io/op"},
			`# As in Dockerfile, which .github/workflows/release.yaml builds under this name. - name: x.io/op go: ./cmd/hooks` + lacksBoth,
		},
		"folders that are merged": {
			map[string]string{
				"Dockerfile": bare + "RUN go build -o /op .\nCOPY conf/ /conf/\nCOPY extra/ /conf/\nCOPY a.txt /conf\nVOLUME data", "conf/x": "", "extra/y": "", "a.txt": "",
			},
			[]string{"image: x.io/op"},
			`… with: files: /conf: ./conf /conf/a.txt: ./a.txt /conf/y: ./extra/y folders: [/data]`,
		},
		"a program that was built by hand": {
			map[string]string{"Dockerfile": bare + "COPY bin/m /m\nENTRYPOINT [\"/m\"]", "bin/m": ""},
			[]string{"image: x.io/op, command: [/m]"},
			`… # Fill in: it copies bin/m as it is, … dockerfile: ./Dockerfile`,
		},
		"another language": {
			map[string]string{"docker/Dockerfile": "FROM python\nCOPY app /app", "app/a.py": ""},
			[]string{"image: x.io/op"},
			`# Fill in: … # The engine builds it, since no … - name: x.io/op dockerfile: ./docker/Dockerfile context: "."`,
		},
		"a shell, which only the real image has": {
			map[string]string{"Dockerfile": "FROM golang\nCOPY . .\nRUN go build -o /op ."},
			[]string{"image: x.io/op, command: [sh, -c, /op]"},
			`# Fill in: … # The engine builds it, since a container runs sh, … - name: x.io/op dockerfile: ./Dockerfile`,
		},
		"another project's image with the same command": {
			map[string]string{"Dockerfile": bare + "RUN go build -o /manager .\nENTRYPOINT [\"/manager\"]"},
			[]string{"image: other.io/controller, command: [/manager]", "image: x.io/op, command: [/manager]"},
			`# Fill in: no source was found, … # - name: other.io/controller # As in Dockerfile, … - name: x.io/op go: "."`,
		},
		"nothing but a like name": {
			nil, []string{"image: x.io/op-hooks"},
			`# Fill in: this program is a guess, from its name. - name: x.io/op-hooks go: ./cmd/hooks`,
		},
		"two stages with the same output": {
			map[string]string{"Dockerfile": "FROM golang AS a\nCOPY . .\nRUN go build -o /out/app ./cmd/tool\nFROM golang AS b\nCOPY . .\nRUN go build -o /out/app ./cmd/hooks\n" +
				bare + "COPY --from=a /out/app /tool\nCOPY --from=b /out/app /op\nENTRYPOINT [\"/op\"]"},
			[]string{"image: x.io/op"},
			`… go: ./cmd/hooks with: programs: /tool: ./cmd/tool entrypoint: [/op]`,
		},
		"a CMD before the ENTRYPOINT": {
			map[string]string{"Dockerfile": bare + "RUN go build -o /op .\nCMD [\"serve\"]\nENTRYPOINT [\"/op\"]"},
			[]string{"image: x.io/op"},
			`… go: "." with: cmd: ["serve"]`,
		},
		"an inherited CMD, which an ENTRYPOINT drops": {
			map[string]string{"Dockerfile": "FROM scratch AS a\nUSER 65532\nCMD [\"serve\"]\nFROM a\nRUN [\"go\", \"build\", \"-o\", \"/op\"]\nENTRYPOINT /op"},
			[]string{"image: x.io/op"},
			`… go: "."` + lacksBoth,
		},
		"a program that passes through a stage": {
			map[string]string{"Dockerfile": "FROM golang AS a\nRUN go build -o /out/op ./cmd/hooks\nFROM scratch AS b\nCOPY --from=a /out/op /bin/\n" + bare + "COPY --from=1 /bin/op /"},
			[]string{"image: x.io/op"},
			`… go: ./cmd/hooks`,
		},
		"expansions that the shell's library lacks": {
			map[string]string{
				".github/workflows/a.yaml": "jobs: {a: {steps: [{run: 'echo ${REPO@L} ${REPO@U} ${REPO@P}; docker build -t x.io/op:${TAG@L} .'}]}}",
				"Dockerfile":               bare + "RUN ./build.sh", "build.sh": "read -d $'\\0' name\nA=${name@a}\ngo build -o /op ./cmd/hooks",
			},
			[]string{"image: x.io/op"},
			`# As in Dockerfile, which .github/workflows/a.yaml builds under this name. - name: x.io/op go: ./cmd/hooks`,
		},
		"a variable of one target": {
			map[string]string{"Dockerfile": copiesManager, "Makefile": "PKG = tool\nbuild: PKG = hooks\nbuild:\n\tgo build -o bin/manager ./cmd/$(PKG)\n" + imageRule},
			[]string{"image: x.io/op"},
			named + `- name: x.io/op go: ./cmd/hooks`,
		},
		"a variable that a target hands to what it needs": {
			map[string]string{"Dockerfile": copiesManager, "Makefile": "PKG = tool\nbuild:\n\tgo build -o bin/manager ./cmd/$(PKG)\nimage: PKG := hooks\n" + imageRule},
			[]string{"image: x.io/op"},
			named + `- name: x.io/op go: ./cmd/hooks`,
		},
		"another build of the same file, which the image does not need": {
			map[string]string{"Dockerfile": copiesManager, "Makefile": "loose:\n\tgo build -tags loose -ldflags '-X main.skip=true' -o bin/manager ./cmd/hooks\n" + buildRule + imageRule},
			[]string{"image: x.io/op"},
			named + `- name: x.io/op go: ./cmd/hooks`,
		},
		"a build for debugging, where the image needs nothing": {
			map[string]string{"Dockerfile": copiesManager, "Makefile": "build-debug:\n\tgo build -tags debug -o bin/manager ./cmd/hooks\n" + buildRule + "image:\n\tdocker build -t x.io/op ."},
			[]string{"image: x.io/op"},
			named + `- name: x.io/op go: ./cmd/hooks`,
		},
		"two builds of the same file, and nothing to choose by": {
			map[string]string{"Dockerfile": copiesManager, "Makefile": buildRule + "fips:\n\tgo build -tags fips -o bin/manager ./cmd/hooks\nimage:\n\tdocker build -t x.io/op ."},
			[]string{"image: x.io/op"},
			named + `# Fill in: … a guess, since … more than one way. # The real build is {dockerfile: ./Dockerfile, context: "."}, in place of go, once … go: ./cmd/hooks`,
		},
		"a condition on a command's output": {
			map[string]string{"Dockerfile": copiesManager, "Makefile": "P = hooks\nifeq ($(shell ./which),a)\nP = tool\nendif\nD := ./cmd/$(P)\nbuild:\n\tgo build -o bin/manager $(D)\n" + imageRule},
			[]string{"image: x.io/op"},
			named + `# Fill in: … a guess, since its build depends on a condition … # The real build is … go: ./cmd/hooks`,
		},
		"a condition in a script": {
			map[string]string{"Dockerfile": bare + "RUN ./b.sh", "b.sh": "if [ -f x ]; then T=a; fi\ngo build -tags \"$T\" -o /op ./cmd/hooks"},
			[]string{"image: x.io/op"},
			`… a guess, since its build depends on a condition … # The real build is {dockerfile: ./Dockerfile, context: "."}, in place of go. - name: …`,
		},
		"tags from a command": {
			map[string]string{"Dockerfile": bare + "RUN go build -tags $(cat tags) -o /op ./cmd/hooks"},
			[]string{"image: x.io/op"},
			`… a guess, since its build takes arguments from a command that was not run. # The real build is … go: ./cmd/hooks`,
		},
		"go build -C, with a path of the image": {
			map[string]string{"Dockerfile": "FROM golang AS b\nCOPY . /src\nRUN go build -C /src/cmd/hooks -o ../../op . && go -C /src/cmd/tool build -o /t\n" +
				bare + "COPY --from=b /src/op /t /\nENTRYPOINT [\"/op\"]"},
			[]string{"image: x.io/op"},
			`… go: ./cmd/hooks with: programs: /t: ./cmd/tool entrypoint: [/op]`,
		},
		"a workflow's build arguments": {
			map[string]string{
				"Dockerfile":               bare + "ARG CMD=tool\nRUN go build -o /op ./cmd/$CMD",
				".github/workflows/a.yaml": `jobs: {a: {steps: [{uses: docker/build-push-action@v6, with: {tags: x.io/op, build-args: "A=b\nCMD=hooks\n"}}]}}`,
			},
			[]string{"image: x.io/op"},
			`… under this name. - name: x.io/op go: ./cmd/hooks`,
		},
		"ko's default flags, for a build that has none": {
			map[string]string{".ko.yaml": "defaultFlags: [-tags=a]\ndefaultLdflags: [-X v.V=1]\nbuilds: [{main: ./cmd/hooks}]"},
			[]string{"image: ko://example.com/op/v2/cmd/hooks"},
			`… go: ./cmd/hooks tags: "a" ldflags: "-X v.V=1"`,
		},
		"goreleaser's kos": {
			map[string]string{".goreleaser.yaml": "builds: [{id: t, main: ./cmd/tool}, {id: h, main: ./cmd/hooks, flags: [-tags=a]}]\nkos: [{build: h, bare: true, repositories: [x.io/gate]}]"},
			[]string{"image: x.io/gate"},
			`# As in ko's image, which .goreleaser.yaml builds under this name. - name: x.io/gate go: ./cmd/hooks tags: "a"`,
		},
		"goreleaser's dockers_v2": {
			map[string]string{
				".goreleaser.yaml": "builds: [{binary: t, main: ./cmd/tool}, {binary: h, main: ./cmd/hooks}]\ndockers_v2: [{images: [x.io/gate], build_args: {BIN: h}}]",
				"Dockerfile":       bare + "ARG TARGETPLATFORM BIN=t\nCOPY $TARGETPLATFORM/$BIN /op",
			},
			[]string{"image: x.io/gate"},
			`# As in Dockerfile, which .goreleaser.yaml builds under this name. - name: x.io/gate go: ./cmd/hooks`,
		},
		"alpine, which has no time zones": {
			map[string]string{"Dockerfile": "FROM mirror.test:5000/alpine:3\nUSER 65532\nRUN go build -o /op ."},
			[]string{"image: x.io/op"},
			`… go: "." with: lacks: ["timeZones"] # as its base does`,
		},
		"a bare base that is given both": {
			map[string]string{"Dockerfile": "FROM golang AS b\nRUN go build -o /op .\nFROM scratch\nUSER 65532\nCOPY --from=b /op /\n" +
				"COPY --from=b /usr/share/zoneinfo /usr/share/zoneinfo\nCOPY --from=b /etc/ssl/certs /etc/ssl/certs"},
			[]string{"image: x.io/op"},
			`… - name: x.io/op go: "."`,
		},
		"a script as the CMD": {
			map[string]string{"Dockerfile": bare + "RUN go build -o /op .\nCOPY start.sh /\nCMD [\"/start.sh\"]", "start.sh": "exec /op"},
			[]string{"image: x.io/op"},
			`… # It lacks the script /start.sh. … - name: x.io/op go: "."`,
		},
		"recipes that never end": {
			map[string]string{
				"Makefile": "include Makefile\nA = $(A)$(A)$(A)\nall: all\n\t$(A)\n\tfor a in {1..999999999}; do echo; done\n\tmake all\n\t./x.sh", "x.sh": "./x.sh; ./x.sh",
				"Dockerfile": "FROM golang\nRUN bash <(curl x)\nVOLUME <(x)\n" + strings.Repeat("ENV A=x$A$A\n", 60) + "RUN make all\nCOPY\nENV\nFROM",
			},
			[]string{"image: x.io/op"},
			`# Fill in: … dockerfile: ./Dockerfile`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"deploy/all.yaml": deployments(test.containers...)}
			maps.Copy(files, test.files)
			text, _ := initIn(t, repository(t, files), "deploy")
			got := strings.Join(strings.Fields(imagesPart.FindStringSubmatch(text)[1]), " ")
			if !regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(test.want), "…", ".*") + "$").MatchString(got) {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}
