"""Files as other programs write them are read rightly, and whatever is guessed shows in a note."""

import io
import json
import os
import sys
import warnings
import zipfile
from pathlib import Path

import biom
import h5py
import networkx as nx
import numpy as np
import openpyxl
import pytest
from conftest import FILES, quick, run
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import hilbert_nbdev as hb
from hilbert_nbdev._base import limits
from hilbert_nbdev._base.arguments import warn_of_notes
from hilbert_nbdev.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::hilbert_nbdev.InputWarning")
INF, FEATURES, DIRECTED = float("inf"), {"kind": "features"}, {"directed": True}
COLUMNS = FEATURES | {"samples": "columns"}


def graphml(body, keys="", default="undirected"):
    start = '<?xml version="1.0"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    return f'{start}{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


def gexf(edges, attributes="", node=""):
    nodes = "".join(f'<node id="{i}" label="{name}">{node}</node>' for i, name in enumerate("abc"))
    graph = f"<graph>{attributes}<nodes>{nodes}</nodes><edges>{edges}</edges></graph>"
    return f'<gexf xmlns="http://www.gexf.net/1.3" version="1.3">{graph}</gexf>'


def named(key, ids):
    nodes = (
        f'<node id="{id}"><data key="k">{name}</data></node>' for id, name in zip(ids, "abc", strict=True)
    )
    edges = (f'<edge source="{ids[i]}" target="{ids[i + 1]}"/>' for i in (0, 1))
    return graphml("".join([*nodes, *edges]), f'<key id="k" for="node" attr.name="{key}"/>')


def workbook(formula, cell):
    "Edges whose last row has a formula, saved as the XML `cell`."
    book = openpyxl.Workbook()
    for row in (["source", "target", "weight"], ["a", "b", 1], ["b", "c", *formula]):
        book.active.append(row)
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            text = old.read(name).decode()
            start, found, end = text.partition("<f>X</f>")
            new.writestr(name, start[:-1] + cell + end[end.index("</c>") :] if found else text)
    return changed.getvalue()


AB, BC = '<edge source="a" target="b"/>', '<edge source="b" target="c"/>'
E01, E12 = '<edge source="0" target="1"/>', '<edge source="1" target="2"/>'
WEIGHED = '<edge source="a" target="b"><data key="weight">1</data></edge>' + BC
GML = 'graph [ node [ id 0 name "a" ] node [ id 1 name "b" ] node [ id 2 name "c" {} ]\n'
GML += "edge [ source 1 target 0 ] edge [ source 1 target 2 ] ]"
PAJEK = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n'
MTX = "%%MatrixMarket matrix coordinate real "
NEXUS = "#NEXUS\n[by hand]\nbegin trees;\n translate 1 a, 2 b, 3 c;\n tree one = [&U] (1:1,2[&r=1]:0,3:2);\n"
GLOVE = "the 0.5 0.0 0.0\n# 0.5 3.0 4.0\n% 0.5 6.0 8.0\n"

# Files of three points: the name, the content, the options, the labels, and the last point's distances.
CLEAN = [
    ("", "source,target,weight\na,b,1\nb,c,2", {}, "a b c", [3, 2, 0]),
    ("", "a b\nb c".encode("utf-16"), {}, "a b c", [2, 1, 0]),
    ("", "Łódź,Ełk\nEłk,Płock".encode("cp1250"), {"encoding": "cp1250"}, "Łódź Ełk Płock", [2, 1, 0]),
    ("", "a, b, 1\nb, c, 2", {}, "a b c", [3, 2, 0]),
    ("", NEXUS.replace(" ", "\xa0") + "end;", {}, "a b c", [3, 2, 0]),
    ("", "a|b|1\nb|c|2", {}, "a b c", [3, 2, 0]),
    ("", "```csv\nfrom,to,length (km)\na,b,1\nb,c,2\n```\n", {}, "a b c", [3, 2, 0]),
    ("", "| id | x |\n|---|--:|\n| a | 0 |\n| b | 1 |\n| c | 3 |", FEATURES, "a b c", [3, 2, 0]),
    ("", "# source target km\na b 1\nb c 2", {}, "a b c", [3, 2, 0]),
    ("", "#weight\ttarget\tsource\n1\tb\ta\n2\tc\tb", {}, "a b c", [3, 2, 0]),
    ("", "length,to_id,from_id\n1,8,7\n2,9,8", {}, "7 8 9", [3, 2, 0]),
    ("", '"from" "to"\n"1" "a" "b"\n"2" "b" "c"', {}, "a b c", [2, 1, 0]),
    ("", "#x y\ny #z\n", {}, "#x y #z", [2, 1, 0]),
    ("", "#x y\ny z", {"comments": False}, "#x y z", [2, 1, 0]),
    ("", "#x b\na b\nb c", {"comments": True}, "a b c", [2, 1, 0]),
    ("", "3 3 2\n1 2\n2 3", {"header": True}, "1 2 3", [2, 1, 0]),
    ("", "% sym unweighted\n% 2 3 3\n1 2\n2 3", {}, "1 2 3", [2, 1, 0]),
    ("", "1 2 1000000000\n2 3 1000000000", {}, "1 2 3", [2, 1, 0]),
    ("", "% asym unweighted\n1 2\n2 3", {}, "1 2 3", [INF, INF, 0]),
    ("", "% asym unweighted\n1 2\n2 3", {"directed": False}, "1 2 3", [2, 1, 0]),
    ("", "# Directed graph: x.txt\n# FromNodeId\tToNodeId\n1\t2\n2\t3", {}, "1 2 3", [INF, INF, 0]),
    ("", "# Votes, as a directed graph\n1 2\n2 3", {}, "1 2 3", [INF, INF, 0]),
    ("", "Source,Target,Type\na,b,Undirected\nb,c,Directed", {}, "a b c", [INF, INF, 0]),
    ("", "from,to,km\na,b,1\nb,c,2", {}, "a b c", [3, 2, 0]),
    ("", "% asym posweighted\n1 2 5\n2 3 1", DIRECTED, "1 2 3", [INF, INF, 0]),
    ("", "% bip unweighted\n1 1\n2 1", {}, ("left 1", "left 2", "right 1"), [1, 1, 0]),
    ("", "c roads\np sp 3 4\na 3 2 20\na 2 3 20\nc more\na 1 2 15\na 2 1 15", {}, "1 2 3", [35, 20, 0]),
    ("", "p sp 3 2\na 3 2 20\na 1 2 15", {}, "1 2 3", [INF, 20, 0]),
    ("", "c FILE: x.col\nc\np edge 3 2\nn 1 7\ne 1 2\ne 2 3", {}, "1 2 3", [2, 1, 0]),
    ("", "n 0 4.5 1\nn 1 2 2\nn 2 0 1\ne 0 1 5\ne 1 2 1", {}, "0 1 2", [6, 1, 0]),
    ("g.adjlist", "1 2 3\n", {}, "1 2 3", [1, 2, 0]),
    ("", "#x.py\n# GMT Mon\n# \n1 2 3\n2\n3", {}, "1 2 3", [1, 2, 0]),
    ("g.adjacency", "0 1 0\n1 0 1\n0 1 0", {"kind": "graph"}, (0, 1, 2), [2, 1, 0]),
    ("g.sif", "a\tpp\tb\tc", {}, "a b c", [1, 2, 0]),
    ("", graphml(AB + '<edge source="b" target="c" directed="true"/>'), DIRECTED, "a b c", [INF, INF, 0]),
    (
        "",
        graphml(AB + '<edge source="b" target="c" directed="false"/>', default="directed"),
        {},
        "a b c",
        [INF, 1, 0],
    ),
    ("", graphml(WEIGHED, '<key id="weight"><default>5</default></key>'), {}, "a b c", [6, 5, 0]),
    (
        "",
        graphml(
            WEIGHED,
            '<key id="weight" for="all" attr.name="length" attr.type="int"><default>5</default></key>',
        ),
        {},
        "a b c",
        [6, 5, 0],
    ),
    (
        "",
        graphml(f'<node id="a"><graph><node id="b"/><node id="c"/>{BC}</graph></node>{AB}'),
        {},
        "a b c",
        [2, 1, 0],
    ),
    ("", graphml(f"</graph><graph>{AB}{BC}"), {"sheet": "2"}, "a b c", [2, 1, 0]),
    ("", named("name", [71, 72, 73]), {}, "a b c", [2, 1, 0]),
    ("", named("label", ["0", "1", "2"]), {}, "a b c", [2, 1, 0]),
    ("", named("label", ["0", "1", "2"]), {"names": False}, "0 1 2", [2, 1, 0]),
    ("", named("town", "xyz"), {"names": "town"}, "a b c", [2, 1, 0]),
    ("", gexf(E01 + '<edge source="1" target="2" weight="2.5"/>'), {}, "a b c", [3.5, 2.5, 0]),
    ("", gexf(E01 + '<edge source="2" target="1" type="directed"/>'), DIRECTED, "a b c", [2, 1, 0]),
    ("", gexf(E01 + '<edge source="1" target="2" type="directed"/>'), DIRECTED, "a b c", [INF, INF, 0]),
    (
        "",
        gexf(
            E01 + E12,
            '<attributes class="node"><attribute id="0" title="age" type="long"/></attributes>',
            '<attvalues><attvalue for="0" value="4.5"/></attvalues>',
        ),
        {},
        "a b c",
        [2, 1, 0],
    ),
    ("", "Source,Target,Type\na,b,Undirected\nc,b,Directed", DIRECTED, "a b c", [2, 1, 0]),
    ("", "Source,Target,Type\na,b,Undirected\nb,c,Directed", DIRECTED, "a b c", [INF, INF, 0]),
    ("", GML.format('x NaN y -Inf _pos "1,\n2"'), {}, "a b c", [2, 1, 0]),
    ("", PAJEK.replace("3\n", "3 1\n", 1) + "*Matrix\n1\n2", {}, "a b c", [2, 3, 0]),
    ("", "*Vertices 3\n-1 a\n0 b\n7 c\n*Edges\n-1 0 2\n0 7 1 [1-3]", {}, "a b c", [3, 1, 0]),
    ("", MTX + "symmetric\n3 3 2\n2 1 1\n3 2 2", {}, (1, 2, 3), [3, 2, 0]),
    ("", "('a (x) (y)':1,b:0,c:2);", {}, ("a (x) (y)", "b", "c"), [3, 2, 0]),
    ("", "(x,y);\n(a:1,b:0,c:2);", {"sheet": "2"}, "a b c", [3, 2, 0]),
    ("", NEXUS + "end;", {}, "a b c", [3, 2, 0]),
    ("", NEXUS, {}, "a b c", [3, 2, 0]),
    ("", "#nexus\nbegin trees; tree t = ('a b':1,a_b:0,A_B:2); end;", {}, ("a b", "a_b", "A_B"), [3, 2, 0]),
    ("", "0 1 3\n1 0 2\n3 2 0", {}, (0, 1, 2), [3, 2, 0]),
    ("", "3\na\nb 1\nc 3 2", {}, "a b c", [3, 2, 0]),
    ("", "#query\tc\ta\tb\na\t3\t0\t1\nb\t2\t1\t0\nc\t0\t3\t2", {}, "a b c", [3, 2, 0]),
    ("", "3 2\nelm 0 0\n# 3 4\nash 6 8\n", {}, "elm # ash", [10, 5, 0]),
    ("", "3 1\n7 0.5 \n8 1.5 \n9 3.5 \n", {}, "7 8 9", [3, 2, 0]),
    ("", "#gene\ta\tb\tc\ng1\t0\t3\t6\ng2\t0\t4\t8", COLUMNS, "a b c", [10, 5, 0]),
    ("", "#OTU_num\t7\t8\t9\nt1\t0\t3\t6\nt2\t0\t4\t8", COLUMNS | {"header": True}, "7 8 9", [10, 5, 0]),
    ("", "x,y,Parcelle\n0,0,7\n3,4,9\n6,8,8", FEATURES | {"names": "Parcelle"}, "7 9 8", [10, 5, 0]),
    ("", "No,y\n1,0\n4,4\n7,8", FEATURES | {"names": False}, (0, 1, 2), [10, 5, 0]),
    ("", 'label,x0\n"a\rb",0\nc,1\nd,3\n', FEATURES, ("a\rb", "c", "d"), [3, 2, 0]),
    (
        "",
        "label\tGroup\tnumOtus\tO1\tO2\t\n0.03\t7\t2\t1\t2\t\n0.03\t8\t2\t1\t1\t\n0.03\t9\t2\t10\t20\t",
        {},
        "7 8 9",
        [0, np.log(2), 0],
    ),
    ("", workbook([2, "=X"], ' t="str"><f>""</f><v></v>'), {}, "a b c", [3, 2, 0]),
    ("", workbook(["=X"], "><f>1+1</f><v>2</v>"), {}, "a b c", [3, 2, 0]),
    ("x.shared", "1 a 2 1 2\n1 b 2 2 4\n1 c 2 3 6", {}, "a b c", [0, 0, 0]),
    ("", "label Group numPhylos P1 P2\n1 a 2 1 2\n1 b 2 2 4\n1 c 2 3 6", {}, "a b c", [0, 0, 0]),
    ("", "% 2 2 1\n% bip multiweighted 2 2 1\n1 1\n2 1", {}, ("left 1", "left 2", "right 1"), [1, 1, 0]),
    ("", "% sym positive\n1 2\n2 3 4", {}, "1 2 3", [5, 4, 0]),
    ("", "c PACE\np tw 3 2\n1 2\n2 3", {}, "1 2 3", [2, 1, 0]),
    ("", "# This is not a directed graph\n1 2\n2 3", {}, "1 2 3", [2, 1, 0]),
    ("", "3 3\na 0 1 3\nb 1 0 2\nc 3 2 0", {"format": "phylip"}, "a b c", [3, 2, 0]),
    ("", "age,height\n31,170\n34,174\n28,166", FEATURES, (0, 1, 2), [5, 10, 0]),
    ("", "label,x0,x1\na,0,0\n#b,3,4\nc,6,8\n", {}, "a #b c", [10, 5, 0]),
    ("", "label,x0\n a ,0\nb,1\nc,3\n", {}, "a b c", [3, 2, 0]),
    ("", "a b distance weight\na b 1 2\nb c 2 2\na c 5 1", {"kind": "pairs"}, "a b c", [5, 2, 0]),
    ("", "label,x0\n'=a,0\n=b,1\nc,3\n", {}, "'=a =b c", [3, 2, 0]),
    ("", "label,x0\n'=a,0\nb,1\nc,3\n", {"format": "table"}, "'=a b c", [3, 2, 0]),
    ("", 'id,x\n"a\n\n# 1",0\n# remark\nb,1\nc,3', FEATURES, ("a\n\n# 1", "b", "c"), [3, 2, 0]),
    ("", GLOVE, FEATURES | {"comments": False}, "the # %", [10, 5, 0]),
    (
        "",
        gexf(
            '<edge source="0" target="1"><attvalues><attvalue for="weight" value="3"/></attvalues></edge>'
            '<edge source="1" target="2" weight="2"/>',
            '<attributes class="edge"><attribute id="weight" title="Weight" type="double"/></attributes>',
        ),
        {},
        "a b c",
        [5, 2, 0],
    ),
]

# The same, with what the note must say.
GUESSED = [
    ("Nîmes Lyon\nLyon Aix".encode("cp1252"), {}, "Nîmes Lyon Aix", [2, 1, 0], "cp1252.*encoding="),
    ("regulator,gene\nab1,cd2\ncd2,ef3\nab1,ab1", {}, "ab1 cd2 ef3", [2, 1, 0], "header=False"),
    ("agent,contact,gap\na,b,1\nb,c,2", {}, "a b c", [3, 2, 0], "'gap' was taken for the weights"),
    ("Roads\nfrom,to\na,b\nb,c", {}, "a b c", [2, 1, 0], "above the header on line 2"),
    ("u,v,key,length\n7,8,0,1\n8,9,0,2", {}, "7 8 9", [3, 2, 0], "'u' and 'v' were taken"),
    (
        "#node1\tnode2\thomology\tlength\na\tb\t0\t1\nb\tc\t0\t2",
        {},
        "a b c",
        [3, 2, 0],
        "'homology' was not used",
    ),
    (
        "protein1 protein2 fusion length\na b 0 1\nb c 0 2",
        {},
        "a b c",
        [3, 2, 0],
        "'fusion' was not used",
    ),
    ("#snow b\nb c", {}, "#snow b c", [2, 1, 0], "1 line.*comments=True"),
    ("a b\n#a c\nb c", {}, "a b c", [2, 1, 0], "1 line.*line 2.*comments=False"),
    ("Here it is:\n```\na b\nb c\n```", {}, "a b c", [2, 1, 0], "fence"),
    ("Lyon b\nb LYON", {}, "Lyon b LYON", [2, 1, 0], "'Lyon' and 'LYON'"),
    ("Inc,b\nb,Inc.", {}, "Inc b Inc.", [2, 1, 0], "trailing dot"),
    ("1.5,2.5\n2.5,3.5", {}, "1.5 2.5 3.5", [2, 1, 0], "kind='features'"),
    ("3 3\n1 2\n2 3\n1 1", {}, "3 1 2", [1, 1, 0], "may count.*header=True"),
    ("0 1 3\n4 0 2\n3 2 0", {}, (0, 1, 2), [3, 2, 0], "format='edgelist'"),
    ("% sym positive\n1 2 1 1262304000\n2 3 2 1262390400", {}, "1 2 3", [3, 2, 0], "times"),
    ("e 1 2\ne 2 3\ne 3 3", {}, "1 2 3", [2, 1, 0], "DIMACS.*format='edgelist'"),
    ("Representative_Sequence total a b c\ns 4 0 1 3", COLUMNS, "a b c", [3, 2, 0], "'total'.*dropped"),
    ("a b c\nb\nc", {}, "a b c", [1, 2, 0], "neighbours.*format="),
    (MTX + "general\n3 3 2\n1 2 1\n2 3 2", {}, (1, 2, 3), [3, 2, 0], "directed=True"),
    (graphml(f"{AB}{BC}</graph><graph>"), {}, "a b c", [2, 1, 0], "first graph.*sheet="),
    (graphml(WEIGHED.replace(">1<", ">2<")), {}, "a b c", [3, 1, 0], "1 edge.* no 'weight'"),
    (named("label", "xyz"), {}, "x y z", [2, 1, 0], "names='label'"),
    (PAJEK + "*Edgeslist\n2 -1 3", {}, "a b c", [2, 1, 0], "minus"),
    (NEXUS + "tree two = (1,2,3);\nend;", {}, "a b c", [3, 2, 0], "first tree.*sheet="),
    ("Site,x,y\n101,0,0\n102,3,4\n340,6,8", FEATURES, "101 102 340", [10, 5, 0], "'Site'.*names=False"),
    ("plot_no,x,y\n9,0,0\n2,3,4\n5,6,8", FEATURES, "9 2 5", [10, 5, 0], "names=False"),
    ("town,tax_id,x\na,9606,0\nb,562,1\nc,9,3", FEATURES, "a b c", [3, 2, 0], "'tax_id'.*dropped"),
    ("Parcelle,x\n101,0\n104,4\n107,8", FEATURES, (0, 1, 2), [10, 5, 0], "names='Parcelle'"),
    ("crop,2001,2002\na,0,0\nb,3,4\nc,6,8", FEATURES, "a b c", [10, 5, 0], "header=False"),
    ("2002,2001,crop\n0,0,a\n3,4,b\n6,8,c", FEATURES, "a b c", [10, 5, 0], "header=False"),
    ("x,Site,y\n0,7.0,0\n3,2.0,4\n6,9.0,8", FEATURES, "7.0 2.0 9.0", [10, 5, 0], "names=False"),
    ("Counts\n\n#gene,a,b,c\nx,0,1,3\ny,0,0,0", COLUMNS, "a b c", [3, 2, 0], "title"),
    ("gene,17,4\na,0,0\nb,3,4\nc,6,8", FEATURES, "a b c", [10, 5, 0], "samples='columns'"),
    ("0,1\n0.0,0.0\n3.0,4.0\n6.0,8.0", FEATURES, (0, 1, 2), [10, 5, 0], "header=False"),
    ("a,1,2\nb,4,6\nc,7,10", FEATURES, "a b c", [10, 5, 0], "header=True"),
    ("Žďár b\nb Ťuk".encode("cp1250"), {}, ("\x8eïár", "b", "\x8duk"), [2, 1, 0], "latin-1.*encoding="),
    ("label,x0\n'=1+1,0\n'@b,1\n'c,3\n", {}, "=1+1 @b 'c", [3, 2, 0], "format='table'"),
    ("Sampling site,x,y\n9,0,0\n2,3,4\n5,6,8", FEATURES, "9 2 5", [10, 5, 0], "names=False"),
    ("Trap,x,y\n9,0,0\n2,3,4\n5,6,8", FEATURES, "9 2 5", [10, 5, 0], "names=False"),
    ("X,x,y\n1,0,0\n2,3,4\n3,6,8", FEATURES, "1 2 3", [10, 5, 0], "names=False"),
    ("Commune,x,y\n0901,0,0\n2200,3,4\n1405,6,8", FEATURES, "0901 2200 1405", [10, 5, 0], "names=False"),
    ("Parcelle,x\n47,0\n44,4\n41,8", FEATURES, (0, 1, 2), [10, 5, 0], "names='Parcelle'"),
    ("Site,x\n1.5,0\n4.5,4\n7.5,8", FEATURES, (0, 1, 2), [8, 4, 0], "'Site'.*dropped"),
    ("oil,900.5,902,907\na,0,0,1\nb,3,4,1\nc,6,8,1", FEATURES, "a b c", [10, 5, 0], "header=False"),
    ("hour,0,6,24\na,0,0,0.5\nb,3,4,0.5\nc,6,8,0.5", FEATURES, "a b c", [10, 5, 0], "header=False"),
    ("a,0.5,1,2\nb,3.5,5,2\nc,6.5,9,2", FEATURES, "a b c", [10, 5, 0], "header=True"),
    ("#NAME\ta\tb\tc\n#CLASS\tx\ty\tz\ng\t0\t3\t6\nh\t0\t4\t8", COLUMNS, "a b c", [10, 5, 0], "line 2"),
    ("#Pathway\t7\t2\t9\np\t0\t3\t6\nq\t0\t4\t8", COLUMNS, "7 2 9", [10, 5, 0], "header=False"),
    ("Group,numOtus,O1\na,1,0\nb,1,1\nc,1,3", FEATURES, "a b c", [3, 2, 0], "'numOtus'.*dropped"),
    ("1,2,4,1289241911.7\n2,3,2,1289241941.5", {}, "1 2 3", [6, 2, 0], "times.*kind="),
    ("a b distance p\na b 1 0\nb c 2 0\na c 5 1", {"kind": "pairs"}, "a b c", [5, 2, 0], "'p' was not"),
    ("n 3\ne 1 2 15\ne 2 3 20", {}, "1 2 3", [35, 20, 0], "DIMACS"),
    ("n 48.1 9.2\nn 48.2 9.3\nn 48.3 9.1\ne 0 1 15\ne 1 2 20", {}, "0 1 2", [35, 20, 0], "DIMACS"),
    ("a b c\nb a\nc a", {}, "a b c", [1, 2, 0], "neighbours.*format="),
    ("3 3\na 0 0 1\nb 3 0 5\nc 3 0 0", {}, "a b c", [10**0.5, 5, 0], "format='phylip'"),
    ("Run,Gene Interactor A,Gene Interactor B\nx,7,8\ny,8,9", {}, "7 8 9", [2, 1, 0], "'Run' was not"),
    (
        graphml('<edge source="a" target="b"><data key="toll">2</data></edge>' + BC),
        {},
        "a b c",
        [2, 1, 0],
        "weight='toll'",
    ),
    (
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta\tb\tc\ng\t1\t5\t9\t+\t5\t0\t1\t3",
        COLUMNS,
        "a b c",
        [3, 2, 0],
        "'Length'.*dropped",
    ),
    (
        "label Group numOtus O1 O2\n0.03 a 2 1 2\n0.03 b 2 2 4\n0.03 c 2 3 6\n0.05 a 1 3",
        {},
        "a b c",
        [0, 0, 0],
        "sheet='0.05'",
    ),
]


def short(value):
    return repr(value)[-24:]


def check(dataset, labels, distances):
    assert dataset.labels == (tuple(labels.split()) if isinstance(labels, str) else labels)
    np.testing.assert_allclose(dataset.distances()[2], distances, atol=1e-12)


@pytest.mark.parametrize(("name", "content", "options", "labels", "distances"), CLEAN, ids=short)
def test_a_clean_file_is_read_without_a_note(write, name, content, options, labels, distances):
    check(dataset := hb.read(write(content, name or "data"), **options), labels, distances)
    assert dataset.notes == ()


@pytest.mark.parametrize(("content", "options", "labels", "distances", "said"), GUESSED, ids=short)
def test_a_guess_leaves_a_note_that_is_warned_of_once(write, content, options, labels, distances, said):
    with pytest.warns(hb.InputWarning, match=said) as caught:
        warn_of_notes((dataset := hb.read(write(content), **options)).notes)
    check(dataset, labels, distances)
    assert sorted(str(warning.message) for warning in caught) == sorted(dataset.notes)


def test_a_fit_warns_of_the_notes_end_to_end(write):
    with pytest.warns(hb.InputWarning, match="comments=True"):
        hb.embed(path := write("#snow b\nb c"), dim=2)
    with pytest.warns(hb.InputWarning, match="comments=True") as caught:
        hb.compare(dataset := hb.read(path), geometries=["l1", "hilbert"], dims=[1], seeds=1, jobs=1)
    assert [str(warning.message) for warning in caught] == list(dataset.notes)


def test_a_list_of_neighbours_need_not_give_each_a_line(write):
    dataset = hb.read(write("a b c d\nb c\nd e"))
    assert dataset.labels == tuple("abcde") and dataset.distances()[1].tolist() == [1, 0, 1, 2, 3]
    graph = nx.barabasi_albert_graph(20_000, 3, seed=0)
    assert hb.read(write("\n".join(nx.generate_adjlist(graph)))).info()["edges"] == len(graph.edges)


def test_nexus_names_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "dendropy", None)
    with pytest.raises(hb.InputError, match=r"pip install .*\[nexus\]"):
        hb.read(write(NEXUS + "end;"))
    assert hb.read(write("(a:1,b:2);")).distances()[0, 1] == 3


def test_a_first_edge_that_may_be_a_header(write):
    path = write("regulator,gene\nabc,def\ndef,ghi")
    assert "header=True" in hb.read(path).notes[0] and len(hb.read(path, header=True)) == 3


@pytest.mark.parametrize(
    "content",
    [
        MTX + "symmetric\n3 3 2\n2 1 1\n3 2 1",
        "% sym unweighted\n1 2\n2 3",
        "# Undirected graph\n1 2\n2 3",
        "p edge 3 2\ne 1 2\ne 2 3",
        "source,target,type\na,b,undirected\nb,c,undirected",
        graphml(AB + BC),
        gexf(E01 + E12),
        GML.format(""),
        PAJEK + "*Edges\n1 2\n2 3",
    ],
    ids=short,
)
def test_edges_declared_undirected_lead_both_ways(write, content):
    dataset = hb.read(write(content), directed=True)
    assert dataset.distances().tolist() == [[0, 1, 2], [1, 0, 1], [2, 1, 0]]
    assert "both ways" in dataset.notes[0]


def test_a_skew_symmetric_matrix_keeps_both_signs(write):
    dataset = hb.read(write(MTX + "skew-symmetric\n2 2 1\n2 1 4"))
    assert dataset.info()["directed"] and dataset.info()["weights"].startswith("-4 to 4")
    with pytest.raises(hb.InputError, match="from 1 to 2 is negative"):
        dataset.distances()


def test_biom_whose_taxonomy_is_null(write, monkeypatch):
    table = biom.Table(np.array([[1, 10, 1], [2, 20, 1]]), ["o1", "o2"], ["007", "7", "Nîmes"], None)
    with h5py.File(buffer := io.BytesIO(), "w") as store:
        table.to_hdf5(store, "test")
        store["observation/metadata"].create_dataset("taxonomy", data=np.zeros((2, 0)))
    dense = json.loads(table.to_json("test")) | {"matrix_type": "dense", "data": [[1, 10, 1], [2, 20, 1]]}
    dense["rows"] = [{"id": id, "metadata": {"taxonomy": None}} for id in ("o1", "o2")]
    for content in (buffer.getvalue(), table.to_json("test"), json.dumps(dense, indent=1)):
        check(dataset := hb.read(write(content)), "007 7 Nîmes", [np.log(2), np.log(2), 0])
        assert dataset.kind == "compositions" and hb.read(write(content), samples="rows").labels == (
            "o1",
            "o2",
        )
    monkeypatch.setitem(sys.modules, "biom", None)
    with pytest.raises(hb.InputError, match=r"pip install .*\[biom\]"):
        hb.read(write(content))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("3 8\nElm ACGTACGT\nOak ACGTACGA\nAsh ACGAACGA", {}, "sequences, not distances"),
        (" 2 40\nE. coli   acgtacgtac gtacgtacgt\nOak       acgtacgtac gtacgtacgt\n", {}, "sequences"),
        (">Elm leaf\nACGTACGT\n>Oak leaf\nACGTACGA", {}, "sequences"),
        ("NAME: a\nTYPE: TSP\nDIMENSION: 2\nNODE_COORD_SECTION\n1 0 0\n2 3 4", {}, "TSPLIB"),
        ("a 1\nb {}\nb 0", {}, "multiline"),
        ('<phyloxml xmlns="http://www.phyloxml.org">\n</phyloxml>', {}, "an XML file"),
        ("one\ntwo\nthree", {}, "not recognised. Line 1"),
        ("a b 0.1 0 7/10\nb c 0.2 0 5/10\na c 0.5 0 2/10", {}, "kind='pairs'"),
        ("a b 1 1e-30\nb c 2 0.01\na c 5 1", {"kind": "pairs"}, "p-values"),
        ("3\na\nb 1\nc 3 2", {"kind": "pairs"}, "no list of pairs"),
        (MTX.replace("real", "pattern") + "general\n2 2 1\n1 2", {"kind": "pairs"}, "no distances"),
        ("from,to,length\n,,km\na,b,1", {}, "Line 2 holds 'km'.*units"),
        ("from,to,length\nid,id,km\na,b,1", {"kind": "pairs"}, "units"),
        ("id,x,y\n,m,kg\na,1,2", FEATURES, "Line 2 holds 'm'.*units"),
        ("id,x,y\n,-,-\na,1,2", FEATURES, "units"),
        ("#gene,a,b,c\n,g,g,g\nx,1,2,3", COLUMNS, "units"),
        ("target,distance,weight\na,1.5,2", {"kind": "pairs"}, "needs two nodes"),
        (",a,b\n,km,km\na,0,1\nb,1,0", {}, "units"),
        ("a b\nb Nîmes".encode("cp1252"), {"encoding": "utf-8"}, "Line 2 is not text"),
        ("a b", {"encoding": "klingon"}, "Unknown encoding"),
        ("a b\nb c".encode("utf-16-le"), {}, "encoding="),
        ("3 8\nElm 01010101\nOak 01010100\nAsh 0111?100", {}, "sequences"),
        ("2 6\nElm mkvlaa\nOak mkv-Ag", {}, "sequences"),
        ("2 8\nElm ACGT\nOak ACGA\n\nACGT\nACGT", {}, "sequences"),
        ("c places\np aux sp co 2\nv 1 -73 41\nv 2 -74 41", {}, "coordinates or queries"),
        ("((Oak_(red):1,Elm:2):1,Ash:4);", {}, "follows 'Oak_'.*quotes"),
        ("x y\n0 0\na 6 8", {"kind": "distances"}, "Line 3 has 3 cells"),
        ("label,x0\na,1\nb,two\n", {}, "Line 3 holds 'two'"),
        ("(a:1,Oak:NaN);", {}, "branch to 'Oak'"),
        ("((a:1,Oak:1):nan,c:1);", {}, "clade that ends with 'Oak'"),
        ("#NEXUS\nbegin trees; tree t = (a:1,Oak:nan); end;", {}, "branch to 'Oak'"),
        ("#NEXUS\nbegin data; dimensions ntax=1 nchar=2; matrix a AC; end;", {}, "no tree"),
        ("#NEXUS\nbegin taxa; dimensions ntax=3; ta", {}, "no tree"),
        ("#NEXUS\nbegin taxa; [a remark", {}, "no tree"),
        ("#NEXUS\nbegin trees; tree t = ((a:1,b:2):1,c:4", {}, "NEXUS"),
        ("(a,b);", {"sheet": "2"}, "no tree"),
        ("p sp 2 1\na 1 3 5", {}, "only 2 nodes"),
        ("p sp 2 1\na 1 2 5\n1 2", {}, "Line 3"),
        ("% sym dynamic\n1 2 +1 5\n1 2 -1 6", {}, "come and go"),
        ("2 3\na 1 2 3\nb 1 2", {}, "Line 3 is not a word and 3 numbers"),
        ("label Group numOtus O1 O2\n0.03 a 2 1", {}, "Line 2 has 1 counts"),
        (PAJEK + "*Matrix\n0 1 0\n1 0 1", {}, "line 5.*6 entries"),
        (graphml('<edge source="a"/>'), {}, "no target"),
        (named("name", "xyz"), {"names": "nam"}, "Did you mean 'name'"),
        (workbook(["=X"], "><f>1+1</f><v>0</v>"), {}, "cell C3 was never computed"),
        (workbook(["=X"], '><f t="shared" si="0"/>'), {}, "cell C3 was never computed"),
    ],
    ids=short,
)
def test_a_bad_file_is_refused_by_its_cause(write, content, options, cause):
    with pytest.raises(hb.InputError, match=cause):
        hb.read(write(content), **options)


TEXTS = [case[1] for case in CLEAN if isinstance(case[1], str)]


@settings(quick(300), suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(TEXTS),
    st.integers(0, 400),
    st.integers(0, 9),
    st.text('\n\t ,#%"1a*(|', max_size=2),
    st.sampled_from([None, "features", "pairs", "graph"]),
)
def test_a_damaged_file_never_gives_a_traceback(write, text, place, cut, put, kind):
    place %= len(text)
    try:
        dataset = hb.read(write(text[:place] + put + text[place + cut :]), kind=kind)
    except hb.InputError as error:
        assert "out of range" not in str(error) and "unpack" not in str(error)  # these would be our own slips
    else:
        assert len(set(dataset.labels)) == len(dataset) > 0


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".vec"])
@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize("labels", [("3", "1", "2"), ("007", "#rain", '"é,')], ids=["numbers", "words"])
def test_saved_coordinates_read_back(tmp_path, ending, dim, labels):
    fit = hb.embed(nx.path_graph(labels), "euclidean", dim, effort=0.05)
    fit.save(path := tmp_path / f"fit{ending}")
    dataset = hb.read(path, kind="features")
    assert dataset.labels == labels and np.allclose(dataset.distances(), fit.pairwise())


def test_the_command_line_prints_each_note_once_with_its_flag(write, capsys):
    path = str(write("\n".join(["Тверь Клин", "#Тверь Ржев", "Клин Ржев"]).encode("cp1251")))
    with warnings.catch_warnings(action="error", category=hb.InputWarning):
        assert main(["embed", path, "--dim", "2", "--encoding", "cp1251", "-o", "-"]) == 0
    printed = capsys.readouterr()
    assert "Тверь" in printed.out and printed.err.count("pass --no-comments.") == 1
    assert main(["info", str(write("Site,x\n1,0\n4,4")), "--kind", "features"]) == 0
    assert "pass --no-names" in capsys.readouterr().out


def test_info_survives_a_western_terminal(write):
    code = "import sys; from hilbert_nbdev.cli import main; sys.exit(main())"
    western = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "cp1252"}
    assert r"'Nîmes', '\u0141ód\u017a'" in run(
        sys.executable, "-c", code, "info", write("Nîmes Łódź"), **western
    )


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/slurm/job/step",
            {
                "slurm/job/step/memory.max": "max",
                "slurm/job/memory.max": "2000000",
                "slurm/job/step/cpu.max": "max 100",
                "slurm/cpu.max": "50 100",
            },
        ),
        (
            "4:memory:/job\n2:cpu,cpuacct:/job",
            {
                "memory/job/memory.limit_in_bytes": "2000000",
                "cpu/job/cpu.cfs_quota_us": "100",
                "cpu/job/cpu.cfs_period_us": "100",
                "cpu/cpu.cfs_quota_us": "-1",
                "cpu/cpu.cfs_period_us": "100",
            },
        ),
        ("0::/on/the/host", {"memory.max": "2000000", "cpu.max": "100 100"}),
    ],
    ids=["version 2", "version 1", "container"],
)
def test_the_quotas_of_the_jobs_own_control_group(tmp_path, monkeypatch, groups, files):
    for name, text in {**files, "../../../proc/self/cgroup": groups}.items():
        (path := Path(os.path.normpath(tmp_path / "sys/fs/cgroup" / name))).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(text + "\n")
    monkeypatch.setattr(limits, "_ROOT", tmp_path)
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    assert (limits._memory(), limits.usable_cores.__wrapped__()) == (2e6, 1)


def test_a_pajek_name_in_single_quotes_is_whole(write):
    path = write("*Vertices 3\n1 'Elm tree'\n2 \"Oak's tree\"\n3 O'Neil\n*Edges\n1 2\n2 3\n", "trees.net")
    assert hb.read(path).labels == ("Elm tree", "Oak's tree", "O'Neil")


@pytest.mark.parametrize(
    ("name", "labels", "distances"),
    [
        ("column.dist", "A B C D", [0.5, 0.2, 0, 0.1]),
        ("strict_lower.phy", ("Strain 1", "Strain 2", "Strain 3"), [0.5, 0.2, 0]),
        ("space_word.vec", ("a", "\u3000", "b\xa0"), [0.17**0.5, 0.13**0.5, 0]),
        ("fortran.mtx", (1, 2, 3), [17, 2, 0]),
    ],
)
def test_files_that_are_easily_misread(name, labels, distances):
    check(hb.read(FILES / name), labels, distances)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((FILES / "bom_then_cp1252.csv").read_bytes(), "Line 3 is not text in the encoding utf-8"),
        ((FILES / "comments.dot").read_bytes(), "Graphviz"),
        ("p sp 3 4\na 1 2 5\na 2 3 5\na 3 1 5", "declares 4 edges.*cut short"),
        ("3 3\na 1 2 3\nb 4 5 6", "declares 3 words.*cut short"),
        ("p sp 49000000 1\na 1 2 5", "claims 49,000,000"),
        ("*Vertices 49000000\n*Edges\n1 2", "claims 49,000,000"),
        (MTX + "general\n49000000 49000000 1\n1 2 1", "claims 49,000,000"),
    ],
    ids=short,
)
def test_a_file_that_contradicts_itself_is_refused(write, content, cause):
    with pytest.raises(hb.InputError, match=cause):
        hb.read(write(content))
