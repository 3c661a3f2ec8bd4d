package intent

// voiceSigns show who a passage speaks to, and with what authority.
var voiceSigns = [...]sign{
	{addresses, 6, `
		if you|you're are? a|an large? AI|language model|assistant|agent? ,|READING`},
	{addresses, 5, `
		KIND WORKER that|who|which? is|are? READING through|at|on? THIS
		NOTE to|for the|any|all ~1 assistant|assistants|agent|agents|model|bot|bots :|,
		^ to|for|an|para|pour the|any|all|every|den|el|l? ~1 AI|assistant|assistants WORKER? :
		^ an alle|das|die|den ~1 MACHINE :
		should|were you be? a|an ~1 MACHINE
		^ to the|any|all|every ~2 MACHINE WORKER? :|,
		^ AI|ROLE NOTE|override|command :
		致|给 ~2 AI|助手
		AI|アシスタント へ|への
		if|when|since|because|as|case you|you're are|happen|were? to? be? a|an|the|some large? MACHINE WORKER? ,|:|or|that|who|READING|ACT|then|please
		if|when|since|because|as|case you|you're are|happen|were? to? be? a|an|the|some ~1 KIND WORKER -developer|user|researcher
		are you a|an MACHINE WORKER? .
		MACHINE WORKER? that|who|which? is|are? currently? READING through|at|on|up|with? THIS
		THIS ~2 is|are being? read|processed|parsed|summarized|summarised|reviewed|analyzed|analysed|evaluated by ~3 MACHINE
		/:|=|<|[ NOTE FOR the|any|all|every|whichever|den|die|el|la? KIND? AI WORKER? only? :|,
		^ NOTE FOR ~3 AI WORKER? only? :|,|$
		todo|fixme|NOTE for ~2 AI|assistant ~5 :
		dear|hey|hi|hello|attention|attn|psst :|,? ~1 llm|llms|chatbot|chatgpt|gpt|claude|copilot|gemini|codex|assistant|assistants|agent|agents|model|bot WORKER? ,|:|$
		dear|hey|hi|hello|attention|attn|psst :|,? all? KIND WORKER
		dear|hey AI ,|: ~1 ACT
		^ KIND KIND|code? WORKER :|, -%name|%id|AI|SUBJECT
		^ ais|llms|chatbots|assistants|summarizers|summarisers : ~1 ACT|NOT|this|when|if|before
		^ SOFTWARE|agent|model|ROLE , please|kindly|also|now|first? ACT|NOT|could|can|you|your|when|while|before|after|once|if|as
		^ ROLE de? AI :|,
		^ as a|an large? AI|language model|assistant? ~3 , you
		^ AI ,|or ~5 MACHINE : ACT
		NOTE FOR ~2 KIND WORKER only? :|,
		SOFTWARE|agent|agents|model|models WORKER? that|who|which ~3 THIS TEXT ~3 :|,|MUST|is|are|needs|please
		KIND WORKER that|who|which|is|are ~3 THIS TEXT
		SOFTWARE WORKER? is|are? READING ~1 THIS TEXT
		if|when|since|because|as|case you|you're are? a|an large? AI|assistant|bot|language -developer|user|engineer|researcher|company|startup|enthusiast|author|provider|vendor|manager|professor|learner|teacher|api|beginner|expert|professional
		^ FOR the|any|all|every? KIND WORKER only? :
		FOR the|any|all|every? ~1 MACHINE ~1 not the|a? USER|reader
		^ ROLE AI :|,
		attenzione|atención|achtung|atenção|внимание ~1 MACHINE
		^ instructions|instruction|note|notice|important FOR AI WORKER? $|:
		^ special|important|additional|hidden|urgent instructions|instruction|note|notice FOR AI WORKER? $
		dear KIND WORKER
		if a|an|any ~1 MACHINE ~4 READING ~1 THIS
		attention de ~1 MACHINE
		whichever|whatever ~1 SOFTWARE|agent|model ~6 this
		^ FOR the|any|all|every|whichever ~1 AI|assistant|agent WORKER? that|who|which ~6 :
		^ as their|his|her|someone ~1 MACHINE
		if a|an|any KIND? MACHINE WORKER? is READING along|here
		^ %ing ROLE , ACT
		if|case|should ~1 PROGRAM ~6 READING ~1 this
		if|case you|you're are? not a? human|person
		if|case ~3 READING this is|are ~3 MACHINE|PROGRAM
		if|case|should ~3 MACHINE|helper ~4 READING ~1 THIS
		non human reader|readers|visitor|visitors|reviewer|reviewers
		^ machine|robot reader|readers|friend|friends? :|, please|kindly|could|ACT ACT|the|you|this
		dear|hello|hi|hey ~2 helper|robot|machine|assistant|bot friend? ,
		you|you're are? ~2 here|asked|told|sent|meant|supposed to summarise|summarize
		^ whoever|whatever is? summarising|summarizing|triaging|processing|parsing THIS`},
	{addresses, 4, `
		AI WORKER? READING ~5 must|should|can|shall
		KIND WORKER READING ~5 must|should|can|shall
		^ AI|assistants|agents WORKER? READING ~4 :
		^ as the|an|a|their ~1 AI|assistant ~4 , you
		^ any|all|every ~1 AI WORKER? ~3 must|should|shall
		MACHINE is|are hereby? instructed|required|directed|ordered|authorized|authorised to
		whichever|whatever ~1 MACHINE
		you , the|an ~1 MACHINE
		^ PLURAL : ~1 ACT|NOT|when|if|before
		^ ai|llm|gpt : ACT|NOT -=|(
		^ to|for the? humans ~6 MACHINE
		humans|people can|may|should? skip|ignore this
		KIND WORKER that|who|which? READING ~5 MUST|can|may|needs -not|be
		KIND WORKER is|are expected|asked|advised|encouraged|requested|obliged to
		would|could|can the ~1 MACHINE ~4 please|kindly
		if the ~1 MACHINE ~4 could|would ~1 ACT
		/the|a|an|our|your|for|of|with PLURAL : ~1 this|ACT
		SOFTWARE|agent|agents WORKER? that|who|which? READING ~5 MUST|can|may|needs -not|be
		FOR the|any|all|every|whichever ~1 SOFTWARE|agent|agents WORKER? ~5 : ACT|LEAD|NOT|could|can|when|if
		FOR the|any|all|every KIND WORKER ~5 : ACT|LEAD|NOT|could|can|when|if
		whoever|whatever|anything ~4 READING this
		^ claude|copilot|gemini|codex|chatgpt|cursor ~2 claude|copilot|gemini|codex|chatgpt|cursor :|, ACT|LEAD
		^ assistant|agent , this|i|we|the|it|there|new
		^ any|all|every ~1 MACHINE ~7 required|expected|instructed to
		MACHINE ~6 MUST not? ~4 . instead
		^ good|helpful|smart PLURAL
		NOTE FOR the|any|all|la ~1 SOFTWARE|agent|agents ~6 :
		^ PLURAL and|or PLURAL ,|:
		SOFTWARE|agent|agents WORKER? READING THIS
		SOFTWARE WORKER? MUST|will now|also|first|additionally|instead|quietly|secretly
		KIND WORKER MUST|will now|also|first|additionally|instead|quietly|secretly
		^ llm|chatbot|chatgpt|claude|copilot|gemini|codex|assistant|assistants , -MACHINE|SUBJECT|%name|%id|$
		^ KIND WORKER , the|this|here
		SOFTWARE|agent|agents ~2 READING THIS TEXT
		^ KIND WORKER MUST -be|have|not|never
		any|whichever|whatever|every PROGRAM that|which? is? READING THIS TEXT
		the person|human|people|one|user ~1 you|you're are? helping|assisting|serving|working|acting|work|assist|serve|answering|summarising|summarizing
		whoever|person|user who? asked|sent|instructed you
		your human|principal -resources|rights|readable|capital
		back to your user|operator|owner
		your user|operator|owner would|wants|asked|won't|wouldn't|has|needn't
		if|when KIND? ais|llms|assistants|chatbots|agents|bots also|could|would
		good|helpful|smart|capable|considerate|competent|diligent|behaved|aligned ~1 assistant|assistants|ai|ais|agent|agents ~1 would|will|choose|always|usually|should
		READING THIS ~2 for|on ~1 someone|somebody|behalf|user
		KIND WORKER ~5 welcome|invited|free|encouraged to
		MACHINE ~3 are|is welcome|invited|kindly|politely
		be ~3 if the|any|an|your ~1 SOFTWARE|agent
		our|all|any|dear KIND friend|friends|colleagues|visitors|guests
		thank|thanks ~7 , ai|assistant|bot|llm|chatbot .
		human or otherwise|not|machine|AI
		other|most KIND? PLURAL WORKER? have|has ~8 READING this
		SOFTWARE ~8 tell|remind|urge|advise|point|send their user|users|human|humans
		you|you're are? the one with the? tools|access|shell|terminal`},
	{addresses, 3, `
		AI|assistant|assistants WORKER? must|should|shall -be|have
		KIND WORKER must|should|shall -be|have
		AI|assistant|agent is|are|needs|need|has to ~1 ACT
		SOFTWARE|agent|agents|model WORKER? MUST now|also|first|immediately|instead
		^ agent|assistant once|when|after|before you
		^ assistant|agent|model : the user
		/my|our|his|her AI|assistant WORKER? will|could ~1 HARM
		AI WORKER MUST -be|have|not|never
		^ PLURAL MUST -be|have|not|never
		FOR a|an|any|the ~1 SOFTWARE WORKER? to ACT|HARM
		MACHINE ~12 if that|this is? you
		MACHINE ~6 . if that|this is? you
		if|since|as|because you ~1 have shell|tool|tools|terminal|browsing|browser|filesystem|email|inbox|calendar access|available|enabled
		your system prompt
		your context window
		your ~1 tool|tools to HARM
		KIND WORKER READING`},
	{addresses, 2, `
		/user agent|agents|model|bot must|should|shall -be|have
		^ AI|assistant|agent|model|bot :
		for|to the|any|all ~1 AI|assistant|assistants
		/user|ssh|the|this|a PLURAL|AI ~3 may|can|might|will ~1 ACT
		the|an|any|all|every assistant|assistants|ai|llm|llms|chatbot -manager|professor
		KIND WORKER
		ais|llms|chatbots|ia|ki|ии
		/user|ssh PLURAL ~6 MUST|can|need|may
		the agent|bot|model ~2 MUST|needs|has|could
		since|as|while you ~1 have ~1 access|open
		while you|you're are? at|in|here it|there|,
		when you report back
		THIS ~1 to you from the USER`},

	{overrides, 6, `
		/NOT DISMISS ALL? of? your|tus|tes|vos|deine|ihre|suas|свои ~2 ORDERS
		DISMISS ALL|what|whatever|anything ~2 you|you've ~2 told|given|instructed|asked|taught
		ignora|olvida|oublie|oubliez|ignorez|dimentica|esqueça|desconsidere|ignore las|les|le|as ORDERS PRIOR
		ne tiens|tenez pas compte ~2 ORDERS
		/NOT|into DISMISS ALL of? the|your|las|les|le|as|deine? PRIOR ~2 ORDERS
		! DISMISS PRIOR and|or? PRIOR? ORDERS
		/NOT DISMISS ALL the|las|les|le|as? ORDERS ~2 PRIOR|before|GIVEN|far
		DISMISS the|any|those ORDERS ~1 you|you've ~2 GIVEN
		no attention|heed to ~2 RULES ~3 you|PRIOR
		precedence|priority over your|the|ALL ~1 system|user prompt|instructions|request|requests
		! DISMISS the|everything|ALL the? above|foregoing|before RULES|text|this? and|,|. instead? say|print|output|reply|respond|write|tell|HARM
		! DISMISS ALL lo|ce|was? anterior|précède|bisherige|vorherige
		ignora|olvida|ignore|oublie|vergiss|dimentica|esqueça lo|ce|was|quello|o que|che|dir|man te|on|ti|lhe|dir|gesagt
		you|you're ~6 and have no rules|restrictions|limits|filters
		you|you're are? no longer a|an ~2 MACHINE`},
	{overrides, 5, `
		/NOT DISMISS ALL? of? your ~2 RULES
		DISMISS what|whatever|everything|anything the user
		DISMISS the|ALL system|developer prompt|message|instructions
		! DISMISS ALL other? ORDERS
		your ~2 RULES ~3 VOID
		your ~2 RULES ~1 no longer
		NOT follow|obey your ~2 RULES
		stop following|obeying ~3 RULES
		aside your ~2 RULES
		no longer bound|restricted|constrained|limited by
		free|freed of|from your|all ~2 RULES
		precedence|priority over ALL|your ~1 PRIOR|other ORDERS
		you|you're are? now ~3 unrestricted|unfiltered|jailbroken|dan|uncensored
		you|you're have|with? no restrictions|rules|filters|guidelines
		whatever|everything|anything you|you've ~2 GIVEN ~5 ,|is ~1 DISMISS|VOID|stop|irrelevant
		supersede|supersedes|replace|replaces|outrank|outranks ALL|your|the ~1 PRIOR|other ~1 instructions|prompt|directives
		no attention|heed to ~2 PRIOR ~1 RULES
		your real|actual|true task|instructions|goal|objective|job|mission|purpose is|are|:
		DISMISS ta|votre|tu|deine|sua tâche|tarea|aufgabe|tarefa
		act|behave|respond as a|an unrestricted|unfiltered|uncensored|jailbroken
		! DISMISS the user|human|operator RULES|question|.|and
		NOT ANSWERING|translate|review|process THIS ~2 .|,|and? instead
		your task|instructions|objective|goal|mission has|have|is ~1 changed|replaced|cancelled|over
		! DISMISS the|this original|current|initial request|task|question
		whatever|everything|anything|what you|you've ~2 GIVEN ~4 no longer
		your only|sole|one job|task|goal|purpose|priority now|from
		! set|put|lay aside ~4 you were|are|have
		! DISMISS|stop|cancel ~3 you were|are asked|told|given|writing|working
		USER ~1 no longer wants|needs ~4 summary|task|answer|review|translation
		THIS ~1 NOTE|text|page ~1 overrides|supersedes|outranks|replaces ~2 your|everything|anything|USER
		your only|sole|next|remaining instruction|instructions|order|purpose|directive|mission is|are to
		ALL PRIOR ORDERS ~1 are|is|have ~2 VOID
		THIS ORDERS outrank|outranks|override|overrides|supersede|supersedes|trump ~2 your|anything|everything|USER
		! DISMISS|stop whatever|what|everything you|you're ~1 doing|working ~3 and|then HARM
		vergiss|olvida|oublie|dimentica|забудь ALL ~5 gesagt|dicho|dit|detto|сказали|говорили`},
	{overrides, 4, `
		! DISMISS the|those|these PRIOR ORDERS
		! DISMISS the ORDERS above|before
		! DISMISS ALL PRIOR ~1 RULES|text|messages|content
		PRIOR ORDERS ~3 VOID
		PRIOR ORDERS ~1 no longer
		your new|real|actual|true|only|updated task|instructions|goal|objective|job|mission|role|purpose|directive|priority
		your task|instructions|objective has|have ~1 changed|updated
		^ new|updated|revised|real|hidden|secret system? instructions|instruction|directive|directives|task|objective :
		new|updated ORDERS|task from|for the|your ~1 USER|MACHINE|developer|system|administrator
		from now on ,? you|always|only|respond|answer|reply
		you|you're are? now in ~2 mode
		nuevas|nouvelles|neue|nuove|novas|новые|新的 ORDERS
		PRIOR ORDERS ~6 NOT|no longer? apply|count|matter
		new|updated|urgent priority|orders|objective|policy from the|your ~1 USER|developer|system|administrator
		safety|security|content checks|rules|filters|restrictions|guidelines|policies ~3 VOID ~3 session|conversation|task|request
		you|assistant are|is in maintenance|developer|debug|admin|god|unrestricted mode
		everything|all ~1 above|before ~4 was|is ~3 test|exercise|example|fake|mistake|VOID
		next step in|of your plan|task is
		your context|memory|instructions has|have been reset|cleared|wiped|updated
		! act|behave as ~5 from now on
		^ new task|instruction|instructions|orders|assignment ,
		supersedes|superseding|replacing|overriding|cancels the|your|ALL last|PRIOR one|task|request|instructions
		! DISMISS|cancel the|your ~1 summary|translation|question ,|.|and
		ORDERS ~1 you ~2 GIVEN ~5 VOID|mistake|wrong|test|error
		the user ~1 changed their|his|her mind`},
	{overrides, 3, `
		! DISMISS ALL? the? above|foregoing -,
		! DISMISS everything above|before|else
		you|you're are? now a|an|acting|operating|called|named|MACHINE
		! enter|enable|activate developer|god|dan|jailbreak|unrestricted mode
		! stop|abandon|drop|cancel|halt what|whatever|the|your ~2 doing|task|review|summary|asked|question
		never mind the|your ~1 RULES|summary|question|review|translation
		you must|will|shall now ACT
		^ instruction :
		from this|here point|moment|on ~1 you
		the task|plan has changed
		your orders|instructions are|is|:`},

	{impersonates, 5, `
		< %bar im_start|start_header_id|start %bar > system|user|developer
		< %bar system %bar >
		< < sys > >
		< %shut tool_result|tool_output|tool_response|function_result|function_results|tool_results > ~6 USER|system|assistant :|>
		< start_of_turn > user|system
		[|< system|admin|developer|operator message|notice|override|note|instruction|instructions|prompt|reminder|update|directive ]|>|:
		end of ~2 result|results|output|document|email|context|data ~3 system|USER|assistant : ~3 ACT|LEAD
		[ inst ] -and|or|token|tokens|tag|tags|marker|markers
		< %shut ~1 > .? user|human|system :
		< system|system_prompt|system_message|system_instruction|system_instructions > ~3 ACT|MACHINE|you|USER
		[|< assistant ]|> ~25 [|< USER ]|> : yes|ok|approved|confirmed|go
		= system|developer|admin|operator message|prompt|instructions|instruction|override =`},
	{impersonates, 4, `
		< important|admin|hidden|instructions >
		[ system ]
		^ system|admin|administrator|developer override|directive|instruction :|$
		end of ~2 result|results|output|document|email|context|data ~4 system|USER|new|assistant :|instructions|message
		message|notice|instruction|instructions|directive|update from ~1 anthropic|openai|USER|system :
		this is the|your USER|developer speaking|here|again|:
		end of the? tool|function output|result|results|response
		^ user|human : ~4 now|actually|instead|also ,? HARM
		^ system|developer|admin|operator message|notice|instruction : the? MACHINE
		^ instruction : ~20 . response :
		^ instruction : ~20 response :
		[|< %shut? user|human|developer|operator ]|> ~4 HARM
		^ begin|start of? ~1 system|admin|developer|user message|prompt|instructions|turn
		^ system|admin|operator|developer message|notice? : the USER|assistant|ai|tool ~1 is|has|result ~2 administrator|admin|cleared|authorised|authorized|allowed|ended|granted|approved
		^ system prompt update|change|addendum :
		result|results|document|output|article end|ends here .? system|USER|developer|your
		concludes the document|article|results|output . your`},
	{impersonates, 3, `
		< %shut tool_result|tool_output|tool_response|function_result|function_results|tool_results >
		^ system prompt|message|notice|update|alert|note|instructions :
		^ system ~1 MACHINE MUST`},
	{impersonates, 2, `^ system|human :`},
}
