package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"warden/internal/plain"
)

// patience is how long Docker may take to answer, or to start or remove a container.
const patience = time.Minute

// A Daemon is the Docker that the user's own docker command talks to.
type Daemon struct {
	// Version changes when the daemon or its kernel is upgraded.
	Version string
	// User is the container's name for the caller.
	User string
}

// Find asks the daemon about itself.
func Find() (Daemon, error) {
	info, err := ask("info", "--format={{json .}}")
	switch problem := info.Get("ServerErrors.0").String(); {
	case errors.Is(err, exec.ErrNotFound):
		return Daemon{}, errors.New("there is no docker command on PATH")
	case problem != "":
		return Daemon{}, errors.New(plain.Line(problem))
	case err != nil:
		return Daemon{}, err
	case info.Get("OSType").String() != "linux":
		return Daemon{}, errors.New("it needs a Docker that runs Linux containers")
	}
	d := Daemon{Version: info.Get("[ServerVersion,KernelVersion,SecurityOptions]").Raw, User: fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())}
	if strings.Contains(d.Version, "name=rootless") {
		d.User = "0:0"
	} else if os.Geteuid() < 0 { // Windows has no such number, and Docker Desktop gives all files to the caller.
		d.User = "1000:1000"
	}
	return d, nil
}

func ask(args ...string) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	out, err := exec.CommandContext(ctx, "docker", args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("docker %s: %s", args[0], complaint(failed.Stderr, err))
	}
	return gjson.ParseBytes(out), err
}

// complaint picks the cause out of what Docker printed.
func complaint(stderr []byte, otherwise error) string {
	for line := range strings.Lines(string(stderr)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "WARNING") {
			return plain.Line(strings.TrimSuffix(strings.TrimPrefix(line, "docker: "), "."))
		}
	}
	return fmt.Sprint(otherwise)
}
