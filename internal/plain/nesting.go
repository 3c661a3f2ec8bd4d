package plain

// Nesting returns how deep valid JSON goes.
func Nesting(data []byte) int {
	deepest, _ := measure(data)
	return deepest
}

// IndentedSize returns about how long compact JSON would be with two spaces for each level, which can be thousands of times longer.
func IndentedSize(data []byte) int {
	_, levels := measure(data)
	return len(data) + 2*levels
}

// measure returns the greatest depth, and the sum of the depths of all lines that indenting would start.
func measure(data []byte) (deepest, levels int) {
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
			levels += depth
		case c == ',':
			levels += depth
		}
	}
	return deepest, levels
}
