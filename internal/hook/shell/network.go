package shell

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// hostOf returns the host in a URL, or in user@host:port.
func hostOf(address string) string {
	if _, rest, found := strings.Cut(address, "://"); found {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if inner, found := strings.CutPrefix(address, "["); found {
		address, _, _ = strings.Cut(inner, "]")
	} else if address != "::1" {
		address, _, _ = strings.Cut(address, ":")
	}
	return strings.ToLower(address)
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// send records that data goes to an address, unless that is this machine.
func (a *analysis) send(address, data string) {
	if host := hostOf(address); !loopback(host) && a.spend(len(data)) {
		a.emit(Effect{Op: Send, To: a.spell(host), Remote: a.away != nil})
		a.flow(Send, data, a.spell(host))
	}
}

// unlabelled records the secret variables in a request that are sent as mere data, under no name that a service would give a credential.
func (a *analysis) unlabelled(address, data string) {
	const vague = "data value val payload env leak text msg message body content log info"
	host := hostOf(address)
	if loopback(host) || !marked(data) || !a.spend(len(data)) {
		return
	}
	for i, r := range data {
		if name := a.source(r).Variable; SecretName(name) {
			words := strings.FieldsFunc(strings.ToLower(data[max(i-30, 0):i]), func(r rune) bool { return r < 'a' || r > 'z' })
			if last := len(words) - 1; last < 0 || len(words[last]) < 2 || Among(vague, words[last]) {
				a.emit(Effect{Op: Send, Object: Object{Variable: name}, To: a.spell(host), Unlabelled: true})
			}
		}
	}
}

// fetchedBy returns downloaded data if a program prints what a service has stored.
func (a *analysis) fetchedBy(c invocation) string {
	if Among("aws gsutil gcloud s3cmd s5cmd mc ipfs", c.name) && AnyAmong("cat -", c.args) ||
		Among("gh glab", c.name) && len(c.args) > 0 && Among("api gist snippet release", c.args[0]) {
		return a.download()
	}
	return ""
}

// An uploader is a program that sends the files among its operands to a service.
type uploader struct{ names, verbs, valued, files string }

var uploaders = []uploader{
	{names: "gh glab", verbs: "gist snippet release", valued: "-d --desc -f --filename -t --title -n --notes -R --repo"},
	{names: "mail mailx mutt sendmail msmtp swaks", valued: "-s -r -c -b -a -A --attach", files: "-a -A --attach"},
	{names: "croc wormhole ffsend ipfs", verbs: "send upload add"},
	{names: "pastebinit wgetpaste gist ftp lftp tftp sftp ncftpput smbclient transfer kcat kafkacat", valued: "-i -b -P -o -u"},
}

func (a *analysis) networkTool(c invocation) (out string, known bool) {
	if at := slices.IndexFunc(clients, func(k client) bool { return Among(k.names, c.name) }); at >= 0 {
		return a.request(&clients[at], c), true
	}
	if at := slices.IndexFunc(uploaders, func(u uploader) bool { return Among(u.names, c.name) }); at >= 0 && a.upload(&uploaders[at], c) {
		return opaque, true
	}
	switch c.name {
	case "nc", "ncat", "netcat", "nc.traditional", "telnet", "websocat":
		return a.netcat(c), true
	case "socat":
		return a.socat(c), true
	case "openssl":
		return a.openssl(c), true
	case "http.server", "simplehttpserver", "http-server", "serve", "miniserve", "darkhttpd", "live-server":
		a.serve(c)
		return opaque, true
	case "dig", "nslookup", "host", "drill", "ping", "whois", "traceroute":
		if data := strings.Join(c.args, " "); marked(data) {
			a.send(NameServer, data)
		}
		return a.download(), true
	case "gh", "glab":
		return a.forge(c), true
	case "aws", "gsutil", "gcloud", "az", "azcopy", "s3cmd", "s5cmd", "mc", "b2":
		a.bucket(c)
	}
	return "", false
}

// upload follows an uploader, and reports whether this call of it sends anything.
func (a *analysis) upload(u *uploader, c invocation) bool {
	p := Parse(c.args, u.valued)
	if u.verbs != "" && (!Among(u.verbs, p.Operand(0)) || Among("list view download clone", p.Operand(1))) {
		return false
	}
	files, script := append(p.Values(u.files), p.Operands...), c.in+"\n"+strings.Join(c.args, "\n")
	for line := range strings.Lines(strings.ReplaceAll(script, ";", "\n")) {
		if words := strings.Fields(line); len(words) > 1 && Among("put mput", words[0]) {
			files = append(files, a.tilde(words[1]))
		}
	}
	var data strings.Builder
	for _, file := range files {
		data.WriteString(a.contents(file, true))
	}
	a.send(c.name, script+data.String())
	return true
}

func (a *analysis) netcat(c invocation) string {
	const runs = "-e -c --exec --sh-exec --lua-exec"
	switch p := Parse(c.args, runs+" -p -w -s -q -i -x"); {
	case p.Has(runs) && (c.name != "nc" || !p.Has("-c") || strings.Contains(p.Value("-c"), "sh")): // To some, -c is only about line ends.
		a.emit(Effect{Op: Expose})
	case p.Has("-l --listen"):
		a.send(Anyone, c.in)
	case !p.Has("-z"):
		a.send(p.Operand(0), c.in)
		a.unlabelled(p.Operand(0), c.in)
	}
	return a.download()
}

// serve follows a web server for a folder.
func (a *analysis) serve(c invocation) {
	p := Parse(c.args, "-d --directory -p --port -l -b --bind")
	dir := p.Operand(0)
	if strings.Trim(dir, "0123456789") == "" { // A port, if anything.
		dir = cmp.Or(p.Value("-d --directory"), ".")
	}
	a.flow(Send, a.contents(dir, true), Anyone)
}

func (a *analysis) socat(c invocation) string {
	data, host, runs := c.in, "", false
	for _, address := range Parse(c.args, "-t -T").Operands {
		kind, rest, _ := strings.Cut(address, ":")
		rest, _, _ = strings.Cut(rest, ",")
		switch kind = strings.ToLower(kind); {
		case Among("exec system shell", kind):
			runs = true
		case Among("file open gopen", kind):
			data += a.read(a.tilde(rest), false, "")
		case strings.Contains(kind, "listen") || strings.HasSuffix(kind, "-l"):
			host = Anyone
		case strings.HasPrefix(kind, "tcp") || strings.HasPrefix(kind, "udp") || strings.Contains(kind, "ssl"):
			host = rest
		}
	}
	if runs && host != "" {
		a.emit(Effect{Op: Expose})
	}
	a.send(host, data)
	return a.download()
}

func (a *analysis) openssl(c invocation) string {
	p := Parse(c.args, "-in -out -connect -key -inkey -pass -k -keyout -subj -days -newkey -config")
	switch verb := p.Operand(0); {
	case verb == "s_client":
		a.send(p.Value("-connect"), c.in)
		return a.download()
	case !Among("enc base64 rsa pkey ec pkcs8", verb) && !strings.HasPrefix(verb, "aes") || slices.Contains(c.args, "-pubout") ||
		slices.Contains(c.args, "-noout") && !slices.Contains(c.args, "-text"):
		return opaque
	}
	out := mixed(a.read(cmp.Or(p.Value("-in"), "-"), false, c.in))
	if slices.Contains(c.args, "-d") {
		out = a.decoded(out)
	}
	if p.Has("-out") {
		a.write(Write, p.Value("-out"), out)
		return ""
	}
	return out
}

// forge follows what gh and glab post. Their secret stores are where a credential belongs.
func (a *analysis) forge(c invocation) string {
	p := Parse(c.args, "-b --body -F --body-file --field -f --raw-field --input -t --title -R --repo -X --method -H -q --jq")
	if !Among("secret auth variable ssh-key", p.Operand(0)) && p.Has("-b --body -F --body-file --field -f --raw-field --input") {
		data := strings.Join(c.args, " ")
		for _, value := range p.Values("-F --body-file --field --input") {
			if _, file, named := strings.Cut(value, "=@"); named || !strings.Contains(value, "=") {
				data += a.read(cmp.Or(file, value), false, c.in)
			}
		}
		a.send(c.name, data)
	}
	return a.fetchedBy(c) + a.output(c.name, c.args...)
}

// bucket follows uploads to object stores.
func (a *analysis) bucket(c invocation) {
	p := Parse(c.args, "--body --file -f --source -s --profile --region --exclude --include --acl --endpoint-url")
	var files []string
	at := slices.IndexFunc(p.Operands, func(word string) bool { return Among("cp mv sync rsync put copy scp mirror", word) })
	if at >= 0 && at+2 < len(p.Operands) {
		for last := at + 2; last < len(p.Operands); last++ {
			if remoteHost(p.Operands[last]) != "" || c.name == "mc" {
				files = p.Operands[at+1 : last]
			}
		}
	} else if AnyAmong("put-object upload upload-batch", p.Operands) {
		files = p.Values("--body --file -f --source -s")
	}
	for _, file := range files {
		if file == "-" {
			a.send(c.name, c.in)
		} else if remoteHost(file) == "" {
			a.send(c.name, a.contents(file, true))
		}
	}
}
