package packs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/sandbox/trace"
)

// grants returns what the pack needs whatever its arguments are.
func (p Pack) grants(rt Runtime) Sandbox {
	s := Sandbox{Hosts: p.Hosts, Env: slices.Concat(p.Env, p.Settings)}
	if rt.Dir != "" && rt.Kind != Binary {
		s.Read = []string{rt.Readable()}
	}
	for _, name := range p.readsHome {
		if file := filepath.Join(config.Home(), name); durable.Exists(file) {
			s.Read = append(s.Read, file)
		}
	}
	return s
}

// Fresh returns the arguments, variables and sandbox of a new server. Extra is what the user
// grants besides, and data is the folder that the server works on, or keeps its data in.
func (p Pack) Fresh(rt Runtime, data string, extra Sandbox) (server config.Server, s Sandbox, err error) {
	s, server.Args, server.Env = p.grants(rt), slices.Clone(p.args), map[string]string{}
	for _, name := range slices.Concat(p.Env, extra.Env) {
		server.Env[name] = "${" + name + ":-}"
	}
	switch {
	case p.PathMode != Reads && data != "":
		if s.Write = []string{data}; p.dataVar != "" {
			server.Env[p.dataVar] = filepath.Join(data, dataFile)
		}
	case p.PathMode != Reads:
	case p.folderFlag != nil:
		s.Read, server.Args = append(s.Read, data), []string{p.folderFlag[0], data}
	default:
		s.Read = append(s.Read, data)
		server.Args = slices.Compact(slices.Sorted(slices.Values(slices.Concat([]string{data}, extra.Read, extra.Write))))
	}
	s.Read, s.Write = append(s.Read, extra.Read...), append(s.Write, extra.Write...)
	s.Hosts, s.Env, s.Backend = slices.Concat(s.Hosts, extra.Hosts), append(s.Env, extra.Env...), extra.Backend
	if len(s.Hosts) > 0 {
		s.trustCertificates()
	}
	if p.PathMode == Reads && !durable.Exists(data) {
		return server, s, config.Invalid("%s does not exist", data)
	}
	return server, s, s.Check()
}

// Derive returns the sandbox in which a server that is in use can go on doing
// what its own arguments say, or why there is none. Project is where it runs, if that is known.
func (p Pack) Derive(l Launch, rt Runtime, project string) (Sandbox, error) {
	s := p.grants(rt)
	if len(s.Hosts) > 0 {
		s.trustCertificates()
	}
	server, _ := l.Server.Launching(append([]string{""}, l.Args()...)).Expanded()
	for _, name := range p.elsewhere {
		if setting(server, name) != "" {
			return s, fmt.Errorf("%s takes it where its pack does not reach", name)
		}
	}
	if file := server.Env["NODE_EXTRA_CA_CERTS"]; filepath.IsAbs(file) {
		s.Read = append(s.Read, file)
	}
	for _, name := range p.files {
		if file := setting(server, name); filepath.IsAbs(file) {
			s.Read = append(s.Read, file)
		}
	}
	if file := server.Env[p.dataVar]; p.dataVar != "" {
		dir := filepath.Dir(file)
		if !filepath.IsAbs(file) || trace.Broad(dir) || trace.Credential(dir) {
			return s, fmt.Errorf("it would need all of %s; give %s a folder of its own", dir, p.dataVar)
		}
		s.Write = []string{dir}
	}
	if p.PathMode == Reads {
		folders, err := p.folders(server, cmp.Or(server.Cwd, project))
		if err != nil {
			return s, err
		}
		s.Write = folders // It could write there before.
	}
	return s, s.Check()
}

// folders returns those that a server's arguments name.
func (p Pack) folders(server config.Server, cwd string) (folders []string, err error) {
	named := server.Args
	if p.folderFlag != nil {
		named = nil
		for _, flag := range p.folderFlag {
			named = append(named, setting(server, flag))
		}
	}
	for _, dir := range named {
		if dir == "" {
			continue
		}
		if !filepath.IsAbs(dir) && !config.FromHome(dir) {
			if cwd == "" || strings.Contains(dir, "${") {
				return nil, fmt.Errorf("its folder %q is not the same at every start", dir)
			}
			dir = filepath.Join(cwd, dir)
		}
		if dir = config.Absolute(dir); durable.Exists(dir) { // A missing one would be created.
			folders = append(folders, dir)
		}
	}
	if len(folders) == 0 {
		return nil, errors.New("its arguments name no folder to confine it to")
	}
	return folders, nil
}

// setting returns the value of a flag or a variable, as the server would see it.
func setting(s config.Server, name string) string {
	if name[0] != '-' {
		return cmp.Or(s.Env[name], os.Getenv(name))
	}
	for i, arg := range s.Args {
		if flag, value, inline := strings.Cut(arg, "="); flag == name && inline {
			return value
		} else if flag == name && i+1 < len(s.Args) {
			return s.Args[i+1]
		}
	}
	return ""
}
