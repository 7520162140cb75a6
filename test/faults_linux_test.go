//go:build cluster

package test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/report"
)

func widgetProject(t *testing.T) *project {
	return newProject(t).withOwnCache().scenario(widgetChart(""), widgetImage, widgetCases, selfSigned)
}

// expectNothingLeft also wants a report that is no pass.
func (p *project) expectNothingLeft(nodes []string) {
	p.t.Helper()
	onHost := must(onEngine("ps", "--all", "--format", "{{.Names}}")) + must(onEngine("volume", "ls", "--format", "{{.Labels}}"))
	left := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return !strings.Contains(onHost, node) })
	left = slices.Concat(left, p.nodes(), must(filepath.Glob(p.dir+"/tmp/[^.]*")), must(filepath.Glob(p.dir+"/cache/builds/*/*.partial")))
	if got := p.report().Verdict; len(left) > 0 || got != report.Incomplete {
		p.t.Errorf("the verdict is %s, and these are left: %q", got, left)
	}
}

func (c *process) untilNode(does string, args ...string) *process {
	c.project.t.Helper()
	return c.until("its node "+does, func() bool {
		nodes := c.project.nodes()
		_, err := onEngine(slices.Concat([]string{"exec"}, nodes, args)...)
		return len(nodes) == 1 && err == nil
	})
}

func TestInterruptInEachPhase(t *testing.T) {
	for phase, reach := range map[string]func(*process){
		"images":  func(c *process) { c.untilPrinted("images") },
		"build":   func(c *process) { c.until("it claimed a cluster", func() bool { return len(c.project.nodes()) > 0 }) },
		"boot":    func(c *process) { c.untilNode("ran kubeadm", "pgrep", "kubeadm") },
		"add-ons": func(c *process) { c.untilPrinted("ready for") },
		"install": func(c *process) {
			c.until("the install", func() bool { return regexp.MustCompile(`ready for.*s\n`).MatchString(c.output()) })
		},
		"check":    func(c *process) { c.untilPrinted("rotation-converges") },
		"clean-up": func(c *process) { c.untilPrinted("delete the cluster") },
	} {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
			t.Run(phase+"/"+signal.String(), func(t *testing.T) {
				t.Parallel()
				p := widgetProject(t)
				if phase == "add-ons" {
					p.scenario(widgetChart(""), widgetImage, widgetCases, selfSigned, "addons: [cert-manager]\n")
				}
				run := p.start("run", "hookproof.yaml")
				reach(run)
				nodes := p.nodes()
				run.signal(signal).expect(4, "interrupted")
				p.expectNothingLeft(nodes)
			})
		}
	}
}

// kind makes the node's volume and then the node. A slow engine lets the interrupt fall between the two.
func TestInterruptBeforeTheNodeExists(t *testing.T) {
	name := must(engine.Find(t.Context())).Name
	unusedVolumes := func() string { return must(onEngine("volume", "ls", "--quiet", "--filter", "dangling=true")) }
	for moment, pauses := range map[string]string{
		"the node comes after the search for it": `"run --name") touch making; sleep 2 ;;`,
		"the node comes during the search":       `"run --name") touch making; sleep 1; $real "$@"; exec touch made ;; "volume ls") until [ -e made ]; do sleep 0.01; done ;;`,
	} {
		t.Run(moment, func(t *testing.T) {
			p, before := widgetProject(t), unusedVolumes()
			p.write(map[string]string{"bin/" + name: "#!/bin/sh\nreal=" + must(exec.LookPath(name)) + `; case "$1 $2" in ` + pauses + ` esac; exec $real "$@"`})
			must(0, os.Chmod(p.dir+"/bin/"+name, 0o755))
			p.env = append(p.env, "PATH="+p.dir+"/bin:"+os.Getenv("PATH"))
			run := p.start("run", "hookproof.yaml").until("kind asked for the node", func() bool { return len(must(filepath.Glob(p.dir+"/making"))) > 0 })
			nodes := p.nodes()
			run.signal(syscall.SIGTERM).expect(4, "interrupted")
			p.expectNothingLeft(nodes)
			if after := unusedVolumes(); after != before {
				t.Errorf("the unused volumes were %q, and are %q", before, after)
			}
		})
	}
}

func TestInterruptWhileKustomizeFetches(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		var fetching atomic.Bool
		stalling := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
			if !strings.HasSuffix(request.URL.Path, "/info/refs") {
				http.NotFound(response, request) // kustomize first tries the address as a file
				return
			}
			fetching.Store(true)
			<-request.Context().Done()
		}))
		p := newProject(t).scenario("install: {kustomize: {path: .}}\n", selfSigned)
		p.env = append(p.env, "no_proxy=127.0.0.1")
		p.write(map[string]string{"kustomization.yaml": "resources: ['" + stalling.URL + "/org/repo.git//base']"})
		p.start("run", "hookproof.yaml").until("git called", fetching.Load).signal(signal).expect(4, signal.String())
		if left := must(filepath.Glob(p.dir + "/tmp/[^.]*")); len(left) > 0 {
			t.Errorf("after %s, these are left: %q", signal, left)
		}
		stalling.CloseClientConnections()
		stalling.Close()
	}
}

// Two runs share one cache. One is killed, and `down` runs beside the other and beside a stranger's node.
func TestKillAndTwoRunsAtOnce(t *testing.T) {
	p := widgetProject(t)
	stranger := must(onEngine("create", "--label", "io.x-k8s.kind.cluster=hookproof-of-a-stranger", images.Component{Name: "node", Version: images.DefaultKubernetes()}.ArchiveName("")))
	killed := p.start("run", "hookproof.yaml").untilNode("ran kubeadm", "pgrep", "kubeadm")
	remains := p.nodes()
	live := p.start("run", "hookproof.yaml", "--artifacts", "other")
	killed.untilPrinted("ready for").signal(syscall.SIGKILL)
	p.run("down").expect(0, "^removed "+strings.TrimSuffix(remains[0], "-control-plane")+"\n$")
	must(onEngine("rm", "--volumes", stranger))
	next := p.start("run", "hookproof.yaml", "--artifacts", "next")
	live.expect(0, "17 pass, 3 skip")
	next.expect(0, "17 pass, 3 skip")
	p.expectNothingLeft(remains)
}

func TestTheClusterFailsInMidCheck(t *testing.T) {
	for name, fault := range map[string]func(node string) []string{
		"the node is killed": func(node string) []string { return []string{"kill", node} },
		"the API server stops": func(node string) []string {
			return []string{"exec", node, "sh", "-c", "rm /etc/kubernetes/manifests/kube-apiserver.yaml; pkill -9 kube-apiserver"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := widgetProject(t)
			run := p.start("run", "hookproof.yaml").untilPrinted("rejects-invalid")
			nodes := p.nodes()
			must(onEngine(fault(nodes[0])...))
			run.expect(3, "hookproof: .*the API server is not ready")
			p.expectNothingLeft(nodes)
		})
	}
}

func TestADamagedArchive(t *testing.T) {
	p := widgetProject(t).scenario(widgetChart(""), widgetImage, widgetCases, selfSigned, "addons: [cert-manager]\n")
	own := p.dir + "/cache/images"
	must(0, os.Remove(own))
	var damaged *os.File
	for _, file := range must(filepath.Glob(sharedImages + "/*/*")) {
		target := own + strings.TrimPrefix(file, sharedImages)
		if must(0, os.MkdirAll(filepath.Dir(target), 0o755)); !strings.Contains(file, "cert-manager") || filepath.Ext(file) != ".tar" {
			must(0, os.Symlink(file, target))
			continue
		}
		must(0, images.Archive{Path: file}.CopyTo(target))
		damaged = must(os.OpenFile(target, os.O_WRONLY, 0))
		defer damaged.Close()
		must(damaged.WriteAt(make([]byte, 4096), 10<<20))
	}
	p.run("run", "hookproof.yaml").expect(3, `cert-manager.*\.tar`, "damaged")
	must(0, damaged.Truncate(1<<20))
	p.run("run", "hookproof.yaml").expect(3, `cert-manager.*\.tar`, "damaged")
	p.expectNothingLeft(nil)
}

// Mounting needs root, whom a folder's mode would not stop.
func TestTheArtifactsFolderIsFullOrReadOnly(t *testing.T) {
	p := widgetProject(t)
	folder := p.dir + "/artifacts"
	must(0, cmp.Or(os.Mkdir(folder, 0o755), syscall.Mount("tmpfs", folder, "tmpfs", syscall.MS_RDONLY, "size=256k")))
	defer func() { must(0, syscall.Unmount(folder, 0)) }()
	p.run("run", "hookproof.yaml").expect(3, "read-only file system")

	must(0, syscall.Mount("tmpfs", folder, "tmpfs", syscall.MS_REMOUNT, "size=256k"))
	run := p.start("run", "hookproof.yaml").untilPrinted("ready for")
	if os.WriteFile(folder+"/filler", make([]byte, 1<<20), 0o644) == nil {
		t.Fatal("the folder is not full")
	}
	run.expect(3, "no space left on device", "INCOMPLETE")
	p.expectNothingLeft(nil)
}

func TestAnOperatorThatMisbehaves(t *testing.T) {
	p := widgetProject(t)
	ca := must(pki.Foreign())
	key, token := must(ca.KeyPEM()), "tok-"+rand.Text()
	p.write(map[string]string{"values.yaml": string(must(json.Marshal(map[string]any{"operator": map[string]any{
		// The one that floods its log prints these, and all have them in their environment.
		"signer": string(key), "wrapped": base64.StdEncoding.EncodeToString(key), "apiToken": token, "login": base64.StdEncoding.EncodeToString([]byte("me:" + token)),
	}})))})
	for setting, cause := range map[string]string{
		"operator.startSeconds=9999":    "running but not ready",
		"operator.startSeconds=never":   "exited with status 1: .*cannot unmarshal",
		"operator.fault=floods-its-log": "running but not ready",
	} {
		p.scenario(widgetChart("valuesFiles: [values.yaml], set: ["+setting+"]"), widgetImage, widgetCases, selfSigned, "timeouts: {install: 15s}\n")
		output := p.run("run", "hookproof.yaml", "--keep").expect(1, "waited 15s for the install", cause).output()
		p.run("report", "artifacts").expect(0)

		artifacts := []byte(output)
		must(0, fs.WalkDir(os.DirFS(p.dir), "artifacts", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				artifacts = append(artifacts, must(os.ReadFile(filepath.Join(p.dir, name)))...)
			}
			return err
		}))
		if len(artifacts) > 4<<20 {
			t.Errorf("%s: %d bytes of artifacts", setting, len(artifacts))
		}
		// The search below means something only if the places of the secrets were saved.
		if !regexp.MustCompile(`name: SETTINGS\s+value: left out`).Match(artifacts) {
			t.Errorf("%s: the artifacts lack the pod's environment", setting)
		}
		if strings.HasSuffix(setting, "floods-its-log") && !bytes.Contains(artifacts, []byte("apiToken")) {
			t.Error("the artifacts lack the log that has the settings")
		}
		readable := slices.Clone(artifacts)
		for _, run := range regexp.MustCompile(`[A-Za-z0-9+/]{16,}`).FindAll(artifacts, -1) {
			for offset := range 4 {
				decoded, _ := base64.RawStdEncoding.DecodeString(string(run[offset:])) // as far as it goes
				readable = append(readable, decoded...)
			}
		}
		if found := regexp.MustCompile(`.{0,80}(PRIVATE KEY|eyJhbGci|client-key-data|` + token[4:20] + `|` + regexp.QuoteMeta(strings.Split(string(key), "\n")[1]) + `)`).Find(readable); found != nil {
			t.Errorf("%s: the artifacts hold %q", setting, found)
		}
	}
}

// No pod starts then, or no certificate is renewed, which would look like the operator's fault.
func TestAPartOfThePlatformStops(t *testing.T) {
	const serviceCA = "install: {olm: {bundle: \"$repo/reference-operator/deploy/bundle-service-ca\"}}\ncertificates: {owner: service-ca}\n"
	const impatient, standIn = "timeouts: {converge: 15s}\n", "kubectl --kubeconfig /etc/kubernetes/admin.conf -n hookproof-service-ca "
	widget := widgetChart("") + widgetImage + widgetCases + selfSigned + impatient
	for name, part := range map[string]struct{ scenario, fault, cause string }{
		"scheduler":  {widget, "rm /etc/kubernetes/manifests/kube-scheduler.yaml; pkill -9 kube-scheduler", "kube-scheduler is not running"},
		"kubelet":    {widget, "systemctl stop kubelet", "the node's kubelet"},
		"service CA": {serviceCA + nimOperator + impatient, standIn + "delete secret/signing-key $(" + standIn + "get pods -o name)", "add-on service-ca"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := widgetProject(t).scenario(part.scenario)
			run := p.start("run", "hookproof.yaml", "--only", "secret-valid,rotation-converges,restart-keeps-trust").untilPrinted("secret-valid")
			must(onEngine("exec", p.nodes()[0], "sh", "-c", part.fault))
			run.expect(3, part.cause)
			p.expectNothingLeft(nil)
		})
	}
}
