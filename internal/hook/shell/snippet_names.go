package shell

// unaliased gives functions and modules their own names back, however the code has renamed or looked them up.
func unaliased(in tokens) tokens {
	aliases := map[string]string{}
	alias := func(name, of string) {
		if name != "" && Among(treeDeleters+" "+fileDeleters+" "+fileReaders+" "+runners+" os shutil subprocess remove run", of) {
			aliases[name] = of
		}
	}
	out := make(tokens, 0, len(in))
	for i := 0; i < len(in); i++ {
		t := in[i]
		switch {
		case in.name(i) == "getattr" && in.are(i+3, ",s)"): // getattr(os, "system")
			out, i = append(out, in[i+2], token{kind: '.'}, token{nameToken, in[i+4].text}), i+5
			continue
		case in.are(i, "[s]("): // fs["rmSync"](
			out, i = append(out, token{kind: '.'}, token{nameToken, in[i+1].text}), i+2
			continue
		case t.kind != nameToken:
		case aliases[t.text] != "" && in.kind(i-1) != '.':
			t.text = aliases[t.text]
		case in.name(i+1) == "as", in.are(i, "n:n}="): // {rmSync: r} = fs
			alias(in.name(i+2), t.text)
		case in.are(i, "n=n.n;"), in.are(i, "n=n.n\n"): // f = shutil.rmtree
			alias(t.text, in.name(i+4))
		}
		out = append(out, t)
	}
	return out
}

// are reports whether the tokens from an index on are of these kinds.
func (list tokens) are(i int, kinds string) bool {
	for n := range len(kinds) {
		if list.kind(i+n) != kinds[n] {
			return false
		}
	}
	return true
}

// loop gives the variable of the for loop at an index the value of what it ranges over.
func (s *snippet) loop(i int) {
	if s.kind(i+1) == '(' && Among("const let var", s.name(i+2)) {
		i += 2
	}
	in := i + 2
	for s.kind(in) == ',' && in < i+8 {
		in += 2
	}
	if !Among("in of", s.name(in)) {
		return
	}
	header := until(expression(s.tokens[in+1:], false), func(t token) bool { return t.kind == ':' || t.kind == nameToken && Among("if for", t.text) })
	s.values[s.name(i+1)] = s.element(header)
	if mentions(header, "walk") { // for folder, _, files in os.walk(top)
		s.values[s.name(i+1)] += "/**"
		s.values[s.name(in-1)] = "*"
	}
}

// each is [snippet.loop] for a method that takes a block, as in files.each { |f| } and files.forEach(f => ).
func (s *snippet) each(i int) {
	for at := i + 1; at < i+5; at++ {
		if name := s.name(at); name != "" && !Among("do async function", name) {
			s.values[name] = s.element(receiver(s.tokens[:i-1]))
			return
		}
	}
}

func (s *snippet) element(list []token) string {
	if mentions(list, "listdir readdirSync readdir children entries") {
		return "*"
	}
	return s.value(list)
}
