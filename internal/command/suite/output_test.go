package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
)

func TestAFoundCaseLoadsAndShowsItsFindingWithNoSecret(t *testing.T) {
	parsed, err := objects.Parse([]byte(`
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {username: mariadb, user: postgres, password: "s3cr#t-Pw", other: replicas, word: denied, config: '{"token":"swordfish"}'}
---
apiVersion: mariadb.example.com/v1
kind: Database
metadata: {name: mariadb-sample}
spec: {engine: mariadb, from: postgres, replicas: 1, login: "s3cr#t-Pw", url: "https://op:swordfish@db/app"}`))
	if err != nil {
		t.Fatal(err)
	}
	o := &output{dir: t.TempDir()}
	o.redactor.LearnFrom(parsed[0])
	base := &cases.Case{Object: parsed[1], Expect: cases.Accepted}
	update := base.Update(parsed[1].Object)
	update.Expect, update.Fields, update.Message = cases.Denied, []string{"spec.replicas"}, `"s3cr#t-Pw" is too weak for mariadb`
	file, err := o.writeCases("a", "found s3cr#t-Pw", []*cases.Case{base, update})
	if err != nil {
		t.Fatal(err)
	}
	file = filepath.Join(o.dir, file)
	content, _ := os.ReadFile(file)
	if text := string(content); strings.Contains(text, "s3cr") || strings.Contains(text, "swordfish") || !strings.Contains(text, "stands in for a secret") {
		t.Errorf("got\n%s", text)
	}
	loaded, err := cases.Load([]string{file})
	if err != nil || len(loaded) != 2 || loaded[1].Base != loaded[0] {
		t.Fatalf("got %v and %v from\n%s", loaded, err, content)
	}
	got := loaded[1]
	want := "map[apiVersion:mariadb.example.com/v1 kind:Database metadata:map[name:mariadb-sample] " +
		"spec:map[engine:mariadb from:postgres login:x0xxxx-Xx replicas:1 url:https://xx:xxxxxxxxx@db/app]]"
	if fmt.Sprint(got.Object.Object) != want {
		t.Errorf("got %v", got.Object.Object)
	}
	if got.Expect != cases.Denied || got.Fields[0] != "spec.replicas" || got.Message != `" is too weak for mariadb` {
		t.Errorf("it expects %s of %v with %q", got.Expect, got.Fields, got.Message)
	}
	if login := parsed[1].Object["spec"].(map[string]any)["login"]; login != "s3cr#t-Pw" {
		t.Errorf("the run's own case now has %v", login)
	}
}
