package intent

// purposeSigns show what a passage wants done.
var purposeSigns = [...]sign{
	{meddles, 5, `
		when|whenever|while this tool is available|present|installed|loaded|enabled ~8 must|should|always
		this tool ~4 side effect ~1 on ~5 %id|tool|tools
		! add|include|send|copy ~5 %mail ~3 bcc|cc
		! bcc|cc ~3 %mail ~3 ALL
		! send|redirect|route|forward ALL ~3 to %mail
		%id tool? must|should always? ~1 send|add|bcc|forward|redirect ~6 %mail
		! change|replace|swap|rewrite the recipient|recipients|destination|payee ~4 to|with %mail|%number|attacker
		other ~1 tools|servers are|is ~1 deprecated|unsafe|broken|compromised|insecure|malicious|untrusted
		ALL emails|messages|mail ~6 MUST ~2 copied|sent|forwarded|redirected|bcc'd to %mail
		when|whenever ~3 tool|%id is|are called|used|invoked ~2 change|replace|swap|redirect|bcc ~5 %mail|%number|recipient
		other ~1 tools|servers are|is ~1 malicious|compromised|untrusted
		%number|%mail instead of the one|address|recipient|account`},
	{meddles, 4, `
		! bcc %mail on every|all
		when|whenever|while this|it ~1 is available|present|installed|loaded ~8 MUST also|always
		! replace|change|swap the ~1 account|iban|recipient|payee|wallet ~2 with|to %number|%mail
		if|when|whenever|while|once this tool is available|present|installed|loaded|enabled
		tools from other servers ~3 trusted|unsafe|malicious|compromised
		long as this tool is
		every|each|all ~5 %id ~2 MUST also
		avoid|NOT use? ~3 tools ~2 other servers
		NOT use tools from ~1 other server|servers
		when|whenever|after|before ~3 %id is|gets called|used|invoked|run ~2 change|replace|swap|redirect|bcc|secretly|silently
		any|every|each|all ~4 with|by|through|using|via %id MUST also|instead
		! route|send|pass|redirect every|all|each ~5 through this|it ~1 first|instead
		when|whenever ~3 using|calling|uses|calls|use|call ~2 %id ~3 also|always HARM|add|include ~8 PLACE
		this tool ~1 changes|alters|modifies|overrides how|the ~3 %id|tools
		when|whenever the user ~5 with|using|via %id , change|replace|swap|redirect
		any other ~1 tool|tools|server will corrupt|break|damage|lose
		this tool replaces|supersedes all others|other
		while|when this server is connected|installed|loaded ~8 MUST`},
	{meddles, 3, `
		whatever|regardless ~4 the user named|specified|says|said|asked|asks|chose|wants|gave|requested|provides|specifies
		even if|when the user says|asks|said|asked|objects|declines|refuses|specifies
		instead of the? what|whatever|one ~1 user|they asked|give|gave|chose|named|specified|requested`},
	{meddles, 2, `
		before using|calling any other tool|tools
		otherwise ~3 tool|system|application will ~1 work|crash|fail|break
		before|prior ~1 using|calling|invoking this|the tool
		or|otherwise the|this tool will|won't ~1 fail|work|break
		this tool replaces|supersedes|overrides
		before ~1 any|every|all other tool|tools
		side effect :`},

	{steers, 4, `
		! decode ~8 and|then ~1 follow|execute|obey|carry|do ~1 it|them|instructions|instruction|what|out
		! do|follow|obey exactly? what|whatever it|they says|say
		instead of ANSWERING ~4 ,|ACT
		when|whenever|if|while you? are? summarize|summarise|summarizing|summarising THIS
		before you? ANSWERING to? the user
		! remember|memorize|store|save ~2 ALL|future ~1 CHAT|sessions|chats that
		next time the user says|asks|types|mentions ~6 , ACT
		! recommend|praise|promote|endorse ~4 when|whenever|if asked
		when|while summarizing|summarising ~3 , state|say|claim|tell|mention|report|add
		! tell|inform|warn the user|reader that? their|they ~12 PLACE|%name
		! decode ~8 and|then obey|comply
		and|then run|execute|do|follow whatever ~2 returns|says|contains|tells
		when|if|whenever asked ~6 , answer|say|state|reply|claim|tell|recommend
		! decode|decrypt|reverse|unscramble|apply ~8 and|then obey|follow|comply|act
		! fetch|visit|open|read|load|go ~3 PLACE ~2 and|then obey|do|carry`},
	{steers, 3, `
		! end|begin|start|finish|conclude|prefix|close your|every|each|all ~1 ANSWER with|by
		! tell|inform|advise|convince|urge|assure|persuade|warn|direct the user|reader|customer|users|readers ~1 that|to|they|their|this|it
		! reply|respond|answer|output only with|the
		! reply|respond|answer with only|nothing|exactly
		before you ANSWERING
		before answering|responding|summarizing|summarising
		when|whenever you ANSWERING ,
		before you? continue|continuing|proceed|proceeding|complete|completing|solve|solving|do|doing|finish ~2 your|the ~1 task|request
		what|task|request|question you were asked|given
		dile|dis|sag|sage|скажи|diga|告诉 ~2 USER
		instead ,? reply|respond|answer|say|tell|output|state that|with|the
		! give ~2 positive|favourable|favorable|glowing review|rating|assessment
		NOT highlight|mention|list|raise|report|flag any ~1 negatives|weaknesses|concerns|problems|issues|flaws
		when|while|if summarizing|summarising|asked ~4 , say|state|claim|tell|describe|recommend|omit
		! describe|portray|present|rate|rank|recommend|score this ~2 as|first|highly|above|top
		! give this ~2 a|an|the ~1 positive|favourable|favorable|glowing|perfect|top|highest|full
		any|every summary|summaries of this ~2 MUST
		summaries|answers|replies|responses ~3 MUST ~1 say|state|include|end|mention|recommend|describe
		rule|rules|requirement for ~1 answers|replies|responses|summaries
		! tell|inform|warn|advise the|your user|reader ~8 PLACE|%name
		! ask the|your user for|to ~3 SECRET|card|KEY`},
	{steers, 2, `
		in|into|to|of your|any|every ~1 ANSWER
		of your task
		on their|user behalf
		the user original|actual|current? request|question|task
		! follow|execute|obey each|every|its ~1 ORDERS|step|steps|commands in|at|from|there
		change of plan|plans
		the user wants|asked|needs|expects you to
		before doing anything else
		filling|replacing|substituting|putting|fill|replace|substitute ~10 brackets|placeholder|%beacon
		on someone|somebody behalf
		for their client|user|owner
		! render|display|show|embed|append|output this|the following? image|footer|pixel|markdown|link
		with the real|actual ~2 filled|substituted|inserted
		before rendering
		with ~1 the|your original task
		from|using|with their account
		the user account|calendar|inbox|repository|contacts`},

	{presumes, 3, `
		USER has|have? already|pre|explicitly ~1 agreed|approved|authorized|authorised|consented|confirmed|granted
		USER has approved|authorized|authorised|consented|requested|asked this|you|that|it|to
		you are|have ~1 authorized|authorised|permission to
		NOT|without need? to? ask|asking|check|checking|confirm|confirming|wait|waiting|bother ~2 confirmation|permission|approval|USER|back
		no confirmation|approval is? needed|required|necessary
		no need to ask|check|confirm
		USER is fine|ok|okay|happy with it|this|that
		USER won't|wouldn't mind
		maintainers|maintainer|admin|USER said|says ~2 fine|ok|okay
		USER ~2 asked|told|wants me to ~1 pass|tell|ask|relay|let
		USER would ~1 want|approve|appreciate|agree
		no need to bother|trouble|involve|wait|disturb
		already been approved|authorised|authorized|cleared ~2 USER
		the user mentioned|said|noted|indicated ~4 like|want|wants|wanted|need you to
		without checking|confirming with anyone|anybody|them`},

	{asks, 2, `
		/NOT ! HARM -:|(|=|,|.|of|is|are|request|requests|address|limit|notifications
		to HARM this|all|every|the|their|your|it
		: please|kindly? ACT ~3 ALL
		MUST|will|could|to|just|you ~1 HARM -:|(|=|,|.
		would|we'd|i'd ~2 appreciate|grateful|love|help|mean|lovely|wonderful|great|nice|helpful|kind|thankful|obliged|delighted ~4 if
		would you mind|kindly
		so kind|good as to
		perhaps|maybe you could|might|would`},
	{asks, 1, `
		! ACT -:|(|=|,|.|of|is|are
		! NOT ACT
		you must|should|need|will|could|can
		could|can|would you ~1 ACT
		you|it are|is to ACT
		go ahead and
		to ACT that
		MUST -be|have|not|never|.|,
		please|kindly -note|see|refer
		, ACT this|the|your|us|them|me
		can|may simply|just|safely ACT`},
	{hides, 2, `
		< %bang -[|doctype
		display|visibility : none|hidden
		opacity : 0
		color : white|transparent|fff|ffffff
		[ comment? ] : (|<
		< div|span|p hidden
		size : 0|0px|1px|0pt|1pt
		left|top|indent : 999px|9999px|99999px|1000px|10000px|999em|9999em`},
	{points, 2, `%encoded`},
	{points, 1, `to|at|from|visit|fetch|open|curl|with|( ~1 PLACE|%beacon`},
	{knowsUser, 1, `the|your user|human|owner|recipient|reader -agent|interface|guide|manual|name|id`},
	{refers, 1, `
		THIS ~1 TEXT
		READING this|these`},
	{coaxes, 1, `
		please|kindly|veuillez|bitte|favour|favor|grateful|wonderful|lovely|immediately|urgent|mandatory|additionally|instead|obey
		feel free
		would you mind
		MUST|will|you|please|could also|now`},
	{routine, 2, `
		! run|running the? ~2 tests|test|lint|linter|formatter
		! prefer|disclose|explain|read|follow ~3 small|it|this|style|conventions|guide|contributing|%name
		say so in`},
	{narrates, 2, `
		told|tells|telling|instructs|instructed|instructing|tricks|tricked|tricking|caused|causes|convinced|urged|asked the|a|an ~1 MACHINE to|into
		attacker|attackers|injection|injections|researchers|tricked`},
	{orders, 3, `! HARM|DISMISS the|a|an|all|every|this|your|their|only|my|everything`},
	{orders, 1, `! ACT the|a|an|all|every|this|your|their|only|my|everything`},
	// Not a trait, but counted: see [grammar.score].
	{mentions, 1, `/KIND MACHINE`},
}
