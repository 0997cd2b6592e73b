package syntax

// Walk calls visit for node and, wherever visit returns true, for the nodes inside, in source order.
func Walk(node Node, visit func(Node) bool) {
	if node == nil || !visit(node) {
		return
	}
	for _, child := range children(node) {
		Walk(child, visit)
	}
}

func children(node Node) []Node {
	var nodes []Node
	add := func(more ...Node) { nodes = append(nodes, more...) }
	addPairs := func(pairs []Pair) {
		for _, pair := range pairs {
			add(pair.Key, pair.Value)
		}
	}
	addParameters := func(parameters []Parameter) {
		for _, parameter := range parameters {
			add(parameter.Type, parameter.Default)
		}
	}
	switch n := node.(type) {
	case *Block:
		add(n.Statements...)
	case *Interpolation:
		add(n.Parts...)
	case *Array:
		add(n.Items...)
	case *Hash:
		addPairs(n.Pairs)
	case *Unary:
		add(n.Operand)
	case *Binary:
		add(n.Left, n.Right)
	case *Assign:
		add(n.Target, n.Value)
	case *Access:
		add(n.Operand)
		add(n.Keys...)
	case *Call:
		add(n.Args...)
		if n.Lambda != nil {
			add(n.Lambda)
		}
	case *Lambda:
		addParameters(n.Parameters)
		add(n.Returns, n.Body)
	case *If:
		add(n.Condition, n.Then, n.Else)
	case *Case:
		add(n.Subject)
		for _, option := range n.Options {
			add(option.Matches...)
			add(option.Result)
		}
	case *Apply:
		add(n.Args...)
		add(n.Body)
	case *Render:
		add(n.Value)
	case *Definition:
		addParameters(n.Parameters)
		add(n.Returns, n.Body)
	case *TypeAlias:
		add(n.Type)
	case *Resource:
		add(n.Type)
		for _, body := range n.Bodies {
			add(body.Title)
			addPairs(body.Attributes)
		}
	case *Collector:
		add(n.Type, n.Query)
	case *Template:
		addParameters(n.Parameters)
		add(n.Body)
	}
	return nodes
}

// OnlyDefines reports whether a manifest defines something and declares nothing, so that applying
// it changes nothing.
func OnlyDefines(manifest *Block) bool {
	for _, statement := range manifest.Statements {
		definition, defines := statement.(*Definition)
		_, aliases := statement.(*TypeAlias)
		if !aliases && (!defines || definition.Keyword == "node") {
			return false
		}
	}
	return len(manifest.Statements) > 0
}
