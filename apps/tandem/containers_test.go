package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testservers/npm"
)

var createSecret = regexp.MustCompile(`^kubectl create secret generic (\S+) --from-file=(\S+)`)

// statefulSet is as much of one as the test acts on.
type statefulSet struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		ServiceName string `yaml:"serviceName"`
		Replicas    int
		Template    struct {
			Spec struct {
				Security struct {
					User int `yaml:"runAsUser"`
				} `yaml:"securityContext"`
				Containers []container
				Volumes    []struct {
					Secret struct {
						Name string `yaml:"secretName"`
					}
				}
			}
		}
	}
}

type container struct {
	Command, Args []string
	Liveness      probe `yaml:"livenessProbe"`
	Readiness     probe `yaml:"readinessProbe"`
}

type probe struct {
	HTTP struct {
		Path, Scheme string
		Port         int
	} `yaml:"httpGet"`
	TCP struct{ Port int } `yaml:"tcpSocket"`
}

// pod is one replica of a set, on one of the lan's hosts.
type pod struct {
	statefulSet
	name, host, address, root string
	process                   *launch.Process
}

// cluster stands in for Kubernetes.
type cluster struct {
	*lan
	ctx      context.Context
	group    *launch.Group
	programs map[string]string   // by their paths in the image
	secrets  map[string][]string // the files in each
	pods     []*pod
}

func TestTheManifestsAndTheGuideToContainers(t *testing.T) {
	tools := npm.New(t)
	c := cluster{lan: newLAN(t), secrets: map[string][]string{}}
	c.group, c.ctx = launchtest.NewGroup(t)
	project := filepath.Join(t.TempDir(), "shop")
	_, err := tandem(c.ctx, "new", project, "--kubernetes")
	must(t, err)
	manifests, err := os.ReadFile(filepath.Join(project, "kubernetes.yaml"))
	must(t, err)
	checkSchemas(t, tools, string(manifests))
	if output, err := offline(t, project, "env", "CGO_ENABLED=0", "go", "build", "-o", "node", "."); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	c.programs = map[string]string{"node": filepath.Join(project, "node"), "tandem": staticTandem(t)}
	t.Setenv("PATH", filepath.Dir(c.programs["tandem"])+":"+os.Getenv("PATH"))

	guide, err := os.ReadFile("../../docs/containers.md")
	must(t, err)
	blocks := codeBlock.FindAllStringSubmatch(string(guide), -1)
	for line := range strings.Lines(blocks[1][3]) {
		if secret := createSecret.FindStringSubmatch(line); secret != nil {
			c.secrets[secret[1]] = strings.Split(secret[2], ",")
		} else if strings.HasPrefix(line, "kubectl apply") {
			c.apply(string(manifests))
		} else {
			c.exec(line)
		}
	}
	send, want, _ := strings.Cut(strings.TrimPrefix(blocks[2][3], "$ "), "\n")
	if got := c.exec(send); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for i, p := range c.pods[:2] {
		p.process.Kill()
		p.address = fmt.Sprint("10.0.0.", 20+i)
		c.ip("-n %s address flush dev lan", c.namespaces[p.host])
		c.ip("-n %s address add %s/24 dev lan", c.namespaces[p.host], p.address)
		c.start(p)
		c.awaitProbes()
	}
	if got := c.exec(send); !strings.Contains(got, `"quantity":10`) {
		t.Errorf("after both nodes have moved, got %s", got)
	}
}

// checkSchemas has the compiler refuse any key that Kubernetes's schemas lack, and then validates the values.
func checkSchemas(t *testing.T, tools npm.Tools, manifests string) {
	var script string
	for i, document := range strings.Split(manifests, "\n---\n") {
		var manifest map[string]any
		must(t, yaml.Unmarshal([]byte(document), &manifest))
		script += fmt.Sprintf("import { %s as Kind%d } from 'kubernetes-models/%s/%[1]s';\n", manifest["kind"], i, manifest["apiVersion"])
		delete(manifest, "kind")
		delete(manifest, "apiVersion")
		text, err := json.Marshal(manifest)
		must(t, err)
		script += fmt.Sprintf("new Kind%d(%s).validate();\n", i, text)
	}
	tools.Write("manifests.ts", script)
	tools.Run("tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "manifests.ts")
	tools.Run("node", "manifests.js")
}

func staticTandem(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "tandem")
	if output, err := offline(t, ".", "env", "CGO_ENABLED=0", "go", "build", "-o", program, "."); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

func (c *cluster) apply(manifests string) {
	hosts := []string{"a", "b", "w"}
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var set statefulSet
		must(c.t, yaml.Unmarshal([]byte(document), &set))
		for i := range set.Spec.Replicas {
			n := len(c.pods)
			c.pods = append(c.pods, &pod{set, fmt.Sprint(set.Metadata.Name, "-", i), hosts[n], fmt.Sprint("10.0.0.", n+1), c.t.TempDir(), nil})
		}
	}
	for _, p := range c.pods {
		spec := p.Spec.Template.Spec
		c.exec(fmt.Sprintf("mkdir '%s/etc' '%[1]s/data' '%[1]s/certs'; cp %s '%[1]s/certs'; cp '%[3]s' '%[4]s' '%[1]s'; cd '%[1]s'; chgrp -R %[5]d data certs; chmod 440 certs/*; chmod 770 data; chmod 755 .",
			p.root, strings.Join(c.secrets[spec.Volumes[0].Secret.Name], " "), c.programs["node"], c.programs["tandem"], spec.Security.User))
	}
	for _, p := range c.pods {
		c.start(p)
	}
	c.awaitProbes()
}

// start also gives every pod, and the operator, the names that the cluster's DNS would.
func (c *cluster) start(p *pod) {
	var hosts string
	for _, each := range c.pods {
		hosts += fmt.Sprintf("%s %s.%s %[3]s\n", each.address, each.name, each.Spec.ServiceName)
	}
	must(c.t, os.WriteFile(filepath.Join(c.dirs[operatorHost], "hosts"), []byte(hosts), 0o644))
	for _, each := range c.pods {
		must(c.t, os.WriteFile(filepath.Join(each.root, "etc", "hosts"), []byte(hosts), 0o644))
	}
	spec := p.Spec.Template.Spec
	script := fmt.Sprintf(`exec unshare --uts sh -ec 'hostname %s; exec chroot --userspec=%d:%[2]d "%s" %s %s'`,
		p.name, spec.Security.User, p.root, strings.Join(spec.Containers[0].Command, " "), strings.Join(spec.Containers[0].Args, " "))
	var err error
	p.process, err = c.group.Start(p.name, nil, "ip", c.on(p.host, script)...)
	must(c.t, err)
}

// exec runs a script as the operator. ip gives it a mount namespace of its own, in which it has the cluster's names.
func (c *cluster) exec(script string) string {
	c.t.Helper()
	command := exec.CommandContext(c.ctx, "ip", c.on(operatorHost, "touch hosts; mount --bind hosts /etc/hosts\n"+script)...)
	command.Stderr = c.t.Output()
	output, err := command.Output()
	if err != nil {
		c.t.Fatalf("%s: %v", script, err)
	}
	return string(output)
}

func (c *cluster) awaitProbes() {
	for _, p := range c.pods {
		for _, probe := range []probe{p.Spec.Template.Spec.Containers[0].Liveness, p.Spec.Template.Spec.Containers[0].Readiness} {
			script := fmt.Sprintf("curl -ksSf --max-time 2 --noproxy '*' %s://%s:%d%s", probe.HTTP.Scheme, p.address, probe.HTTP.Port, probe.HTTP.Path)
			if probe.TCP.Port != 0 {
				script = fmt.Sprintf("bash -c ': </dev/tcp/%s/%d'", p.address, probe.TCP.Port)
			} else if probe.HTTP.Port == 0 {
				continue
			}
			must(c.t, launch.Await(c.ctx, "a probe of "+p.name, func(ctx context.Context) error {
				_, err := c.run(ctx, script)
				return err
			}))
		}
	}
}
