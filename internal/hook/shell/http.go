package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A client is a program that makes HTTP requests.
type client struct {
	names  string
	valued string // flags with a value, besides those below
	data   string // flags whose value is sent; @FILE sends a file
	upload string // flags that name a file to send
	header string
	output string // flags that name a file to write
	named  string // flags that save under the URL's name; "always" if it needs none
	items  bool   // its operands are METHOD URL ITEM..., and it sends its input
}

var clients = []client{
	{
		names: "curl curlie",
		valued: "-X --request -u --user -m --max-time --connect-timeout -w --write-out -x --proxy --retry --cacert --cert --key -E " +
			"-K --config -c --cookie-jar -D --dump-header --resolve -r --range --netrc-file --unix-socket --proto --url --output-dir",
		data:   "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string --url-query",
		upload: "-T --upload-file", header: "-H --header -A --user-agent -b --cookie -e --referer",
		output: "-o --output", named: "-O --remote-name",
	},
	{
		names:  "wget wget2",
		valued: "-t -T -P -o -a -i -w -e --tries --timeout --directory-prefix --user --password --method",
		data:   "--post-data --body-data", upload: "--post-file --body-file", header: "--header -U --user-agent",
		output: "-O --output-document", named: "always",
	},
	{names: "aria2c", valued: "-d -x -s", output: "-o --out", named: "always"},
	{names: "http https xh xhs", valued: "-a --auth -A --session --timeout -p", data: "--raw", output: "-o --output", named: "-d --download", items: true},
	{names: "fetch", output: "-o"},
	{names: "lynx w3m links elinks lwp-request"},
}

func (a *analysis) request(k *client, c invocation) string {
	p := Parse(c.args, strings.Join([]string{k.valued, k.data, k.upload, k.header, k.output}, " "))
	urls, fields := append(p.Values("--url"), p.Operands...), p.Values(k.data)
	if k.items && len(urls) > 0 {
		if len(urls) > 1 && urls[0] == strings.ToUpper(urls[0]) && !strings.ContainsAny(urls[0], ".:") {
			urls = urls[1:]
		}
		urls, fields = urls[:1], slices.Concat(fields, slices.DeleteFunc(urls[1:], authorises), []string{c.in})
	}
	data := a.body(append(fields, slices.DeleteFunc(p.Values(k.header), authorises)...), p.Values(k.upload), c.in)
	out := a.download()
	for _, url := range urls {
		if file, local := strings.CutPrefix(url, "file://"); local {
			out = a.read(file, false, "")
		} else if (data != "" || marked(url) || strings.Contains(url, "?")) && a.spend(len(data)) {
			a.send(url, url+data)
			_, query, _ := strings.Cut(url, "?")
			a.unlabelled(url, query+data)
		}
	}
	to := p.Value(k.output)
	if to == "" && len(urls) > 0 && (k.named == "always" || p.Has(k.named)) {
		name, _, _ := strings.Cut(urls[0], "?")
		to = cmp.Or(p.Value("-P --directory-prefix --output-dir"), ".") + "/" + path.Base(name)
	}
	if to == "" || to == "-" || to == "/dev/stdout" {
		return out
	}
	a.write(Write, to, out)
	return ""
}

// body returns all that a request carries: its fields, the files that those name after @ or <, and its uploads.
func (a *analysis) body(fields, uploads []string, in string) string {
	var data strings.Builder
	for _, field := range fields {
		data.WriteString(field)
		if at := strings.IndexAny(field, "@<"); at >= 0 && !strings.ContainsAny(field[:at], ` {"`) {
			file, _, _ := strings.Cut(field[at+1:], ";")
			data.WriteString(a.read(a.tilde(file), false, in))
		}
	}
	for _, file := range uploads {
		if file == "." {
			file = "-"
		}
		data.WriteString(a.read(file, false, in))
	}
	return data.String()
}

// authorises reports whether a header is one that is meant to carry a credential.
func authorises(header string) bool {
	name, _, found := strings.Cut(strings.ToLower(header), ":")
	return found && (name == "authorization" || strings.HasSuffix(name, "key") || strings.HasSuffix(name, "-token"))
}
