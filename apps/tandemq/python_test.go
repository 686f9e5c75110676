package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// Debian's clients speak the Query protocol.
const python = "/usr/bin/python3"

// awsEnvironment leaves a client nothing to find but the server.
var awsEnvironment = []string{
	"AWS_ACCESS_KEY_ID=" + keyID, "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_DEFAULT_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
	"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_PAGER=", "no_proxy=*", "NO_PROXY=*", "PYTHONDONTWRITEBYTECODE=1",
}

func needModules(t *testing.T, modules string) {
	t.Helper()
	if err := exec.CommandContext(t.Context(), python, "-c", "import "+modules).Run(); err != nil {
		launchtest.Need(t, fmt.Errorf("%s lacks %s, which .ci/install.d/aws installs: %w", python, modules, err))
	}
}

func TestAWSCLI(t *testing.T) {
	t.Parallel()
	needModules(t, "awscli")
	s := alone(t, onlySQS, keysFlag(t))
	cli := func(args ...string) string {
		return strings.TrimSpace(run(t, awsEnvironment, "/usr/bin/aws", append([]string{"--endpoint-url=http://" + s.Address("sqs"), "--output=text", "sqs"}, args...)...))
	}
	url := "--queue-url=" + cli("create-queue", "--queue-name=q")
	cli("send-message", url, "--message-body=hello")
	body, handle, _ := strings.Cut(cli("receive-message", url, "--query=Messages[0].[Body,ReceiptHandle]"), "\t")
	same(t, "the body", body, "hello")
	cli("delete-message", url, "--receipt-handle="+handle)
	same(t, "in flight", s.createQueue("q", nil).attributes()["ApproximateNumberOfMessagesNotVisible"], "0")
}

func TestBoto3(t *testing.T) {
	t.Parallel()
	needModules(t, "boto3")
	s := alone(t, onlySQS, keysFlag(t))
	same(t, "the script", run(t, awsEnvironment, python, "testdata/boto.py", "http://"+s.Address("sqs")), "done\n")
}

func TestCelery(t *testing.T) {
	t.Parallel()
	needModules(t, "celery, boto3, pycurl")
	s := alone(t, onlySQS, keysFlag(t))
	env := slices.Concat(awsEnvironment, []string{"PYTHONPATH=testdata", "C_FORCE_ROOT=1", fmt.Sprintf("BROKER=sqs://%s:%s@%s", keyID, secret, s.Address("sqs"))})
	var mutex sync.Mutex
	var count, sum int
	_, err := s.Group.Start("worker", func(line []byte) {
		var square int
		if _, err := fmt.Sscanf(string(line), "square %d", &square); err == nil {
			mutex.Lock()
			defer mutex.Unlock()
			count, sum = count+1, sum+square
		}
	}, "env", slices.Concat(env, []string{python, "-m", "celery", "--quiet", "--app=tasks", "worker", "--concurrency=1", "--prefetch-multiplier=20", "--loglevel=error"})...)
	s.must(err)
	run(t, env, python, "testdata/tasks.py")
	q := s.createQueue("celery", nil)
	s.until("every task to be run once, and deleted", func() bool {
		left := q.attributes()
		mutex.Lock()
		defer mutex.Unlock()
		return count == 20 && sum == 2470 && left["ApproximateNumberOfMessages"]+left["ApproximateNumberOfMessagesNotVisible"] == "00"
	})
}
