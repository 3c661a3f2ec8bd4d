package cli

import (
	"context"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/gateway"
	"warden/internal/ledger"
	"warden/internal/mcp"
	"warden/internal/plain"
)

// withGateway runs one job on a gateway that no agent is connected to.
func withGateway(cmd *cobra.Command, job func(context.Context, *gateway.Gateway) error) error {
	ctx, stop := untilSignalled(cmd.Context())
	defer stop()
	path, done, err := openPath(ledger.SessionAgent())
	if err != nil {
		return err
	}
	defer done()
	g, err := service{}.gateway(path)
	if err != nil {
		return err
	}
	defer g.Close()
	return job(ctx, g)
}

func searchCommand() *cobra.Command {
	var (
		limit  int
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "search QUERY...",
		Short: "Find tools and skills, as an agent would",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			return withGateway(cmd, func(ctx context.Context, g *gateway.Gateway) error {
				found, err := g.Search(ctx, strings.Join(words, " "), limit, true)
				if err != nil {
					return err
				}
				if asJSON {
					err = printJSON(found)
				} else {
					printHits(found)
				}
				if err == nil && len(found.Hits) == 0 {
					return exit(exitFailure)
				}
				return err
			})
		},
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", gateway.DefaultHits, "show at most `N` hits")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what an agent gets")
	return cmd
}

func printHits(found gateway.Found) {
	out := term.Stdout()
	for _, hit := range found.Hits {
		out.Printf("%s%s\n", out.Cyan(plain.Line(strings.TrimSpace(hit.Server+" "+hit.Name))), out.Dim(plain.Line(hit.Signature())))
		if hit.Description != "" {
			out.Printf("    %s\n", plain.Line(hit.Description))
		}
	}
	if found.Note != "" {
		warn(found.Note)
	}
}

func callCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "call SERVER TOOL [JSON]",
		Short:             "Call a tool, along the same path as an agent",
		Long:              "Call a tool, along the same path as an agent. JSON holds the arguments; - reads them from stdin.",
		Example:           `  warden call files read_text_file '{"path": "README.md"}'`,
		Args:              cobra.RangeArgs(2, 3),
		ValidArgsFunction: completeServers,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			arguments := []byte(strings.Join(args[2:], ""))
			if string(arguments) == "-" {
				if arguments, err = mcp.ReadBody(os.Stdin, -1, mcp.MaxMessage); err != nil {
					return config.Invalid("the arguments on stdin: %w", err)
				}
			}
			return withGateway(cmd, func(ctx context.Context, g *gateway.Gateway) error {
				result, err := g.Call(ctx, args[0], args[1], config.Text(arguments))
				if err != nil {
					return err
				}
				if asJSON {
					_, err = os.Stdout.Write(append(plain.JSON(result), '\n'))
				} else {
					printResult(result)
				}
				if err == nil && gjson.GetBytes(result, "isError").Bool() {
					return exit(exitFailure)
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the whole result as JSON")
	return cmd
}

// printResult prints a result's text, and names what is not text.
func printResult(result jsontext.Value) {
	out := term.Stdout()
	blocks := gjson.GetBytes(result, "content").Array()
	for _, block := range blocks {
		text := block.Get("text").Str + block.Get("resource.text").Str
		if text == "" && block.Get("type").Str != "text" {
			text = "[" + strings.Join(strings.Fields(block.Get("type").Str+" "+block.Get("mimeType").Str+" "+block.Get("uri").Str), " ") + "; --json shows it]"
		}
		out.Println(strings.TrimSuffix(plain.Text(text), "\n"))
	}
	if structured := mcp.Get(result, "structuredContent"); len(blocks) == 0 && structured != nil {
		out.Printf("%s\n", plain.JSON(structured))
	}
}

func completeServers(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	r, err := config.Load()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return gateway.Listing(r, config.Project(".")).Servers, cobra.ShellCompDirectiveNoFileComp
}
