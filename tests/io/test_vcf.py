"""VCF files of each version and caller, and the variant model's joins."""

import gzip

import pytest

from priorlens.io.files import read_table
from support.inputs import capture_error, evaluate_table, make_vcf, write_file

pytest.importorskip("cyvcf2")

NOISE = {"alpha": 1, "beta": 999}


def evaluate_variants(table, noise=NOISE, prior=None, **data):
    prior = prior or {"probability": 0.01}
    return evaluate_table("variant", data={"table": table, **data}, noise=noise, prior=prior)


def compute_inline_log_ratio(reads, depth, noise=NOISE):
    data, prior = {"alt_reads": reads, "depth": depth}, {"probability": 0.01}
    return evaluate_table("variant", data=data, noise=noise, prior=prior)["log_likelihood_ratio"][0]


def read_counts(directory, content):
    table = read_table(write_file(directory, content), "calls.vcf")
    columns = (table.get_cells(table.find_column(name)) for name in ("alt_reads", "depth"))
    return [
        None if depth is None else (reads, depth) for reads, depth in zip(*columns, strict=True)
    ]


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        pytest.param(["1 A G,T DP:AD 104:90,7,3"], [(7, 100), (3, 100)], id="multi-allelic"),
        pytest.param(["1 A G AD 6,4", "1 A T AD 6,990"], [(4, 1000), (990, 1000)], id="split"),
        pytest.param(["1 A G DP:AD 1000:6,4"], [(4, 1000)], id="split, other line removed"),
        pytest.param(["1 A G AD 90,10", "1 A G AD 90,10"], [(10, 100)] * 2, id="repeated line"),
        pytest.param(
            ["1 A G DP:AD 100:90,10", "1 A T DP:AD 100:80,20"],
            [(10, 100), (20, 100)],
            id="split, other ALT counted as REF",
        ),
        pytest.param(["1 G A AD 55,28", "1 GG AA AD 55,29"], [(28, 83), (29, 84)], id="MNP"),
        pytest.param(["1 A G,C AD 86,14,."], [(14, 100), None], id="missing ALT"),
        pytest.param(["1 A G,C DP:AD 100:86,14,."], [(14, 100), (0, 100)], id="DP shows 0"),
        pytest.param(["1 A G AD .,14", "2 A G AD 9,1"], [None, (1, 10)], id="missing REF"),
        pytest.param(["1 A G GT:AD ./.", "2 A G AD 9,1"], [None, (1, 10)], id="dropped field"),
        pytest.param(["1 A G,* AD 50,10,40"], [(10, 100), (40, 100)], id="spanning deletion"),
        pytest.param(["1 T C RD:AD 60:4"], [(4, 64)], id="VarScan"),
        pytest.param(["1 T C,G RO:AO 60:4,1"], [(4, 65), (1, 65)], id="freebayes"),
        pytest.param(["1 C T AU:CU:GU:TU 1,2:90,95:0,0:9,12"], [(9, 100)], id="Strelka SNV"),
        pytest.param(["1 CA C DP:TAR:TIR 60:30,32:25,28"], [(25, 55)], id="Strelka indel"),
        pytest.param(["1 A C,G,T GT:LAA:LAD 0/3:3:20,5"], [None, None, (5, 25)], id="LAD"),
        pytest.param(["1 A C,G LAA:LAD:DP .:30:30"], [(0, 30), (0, 30)], id="LAD, no local ALT"),
        pytest.param(["1 A C GT:LAA:LAD:DP 0/0::30:30"], [(0, 30)], id="LAD, empty LAA"),
        pytest.param(["1 A C GT:AD |0|1:9,1"], [(1, 10)], id="leading phase indicator"),
    ],
)
def test_read_vcf_gives_alt_reads_and_site_depth(tmp_path, records, expected):
    content = make_vcf(*records, samples="T").replace("VCFv4.2", "VCFv4.5")
    assert read_counts(tmp_path, content) == expected


def test_read_vcf_uses_info_counts_without_samples(tmp_path):
    content = (
        "##fileformat=VCFv4.0\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
        "virus\t5\t.\tA\tG\t99\tPASS\tDP=1010;AF=0.02;SB=0;DP4=240,240,8,12\n"
        "virus\t5\t.\tA\tT\t99\tPASS\tDP=1010;AF=0.5;SB=0;DP4=240,240,250,250\n"
    )
    assert read_counts(tmp_path, content) == [(20, 1000), (500, 1000)]


@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text[text.index("#CHROM") :].encode(),
        lambda text: text.replace("Type=Integer", "Type=String").encode(),
    ],
)
def test_variant_model_assesses_each_alt(tmp_path, encode):
    content = make_vcf("10 A G,T AD 90,7,3 9,0,0", "20 C T DP 50 50")
    actual = evaluate_variants(write_file(tmp_path, encode(content)), sample="T")
    assert actual["item"].to_list() == ["chr1:10 A>G", "chr1:10 A>T", "chr1:20 C>T"]
    expected = [compute_inline_log_ratio(7, 100), compute_inline_log_ratio(3, 100), None]
    assert actual["log_likelihood_ratio"].to_list() == pytest.approx(expected)


@pytest.mark.parametrize("alt", ["*", "<*>", "<NON_REF>", "<DEL>", "G]17:198]", ".A", "G."])
def test_variant_model_excludes_special_alt(tmp_path, alt):
    table = write_file(tmp_path, make_vcf(f"1 A G,{alt} AD 50,10,40", "2 A . AD 9", samples="T"))
    reason = "the ALT is symbolic, a breakend, `*` or missing"
    assert evaluate_variants(table)["reason"].to_list() == [None, reason, reason]


def test_variant_model_excludes_filtered_calls_unless_selected(tmp_path):
    records = [f"{index} A G AD 80,20" for index in (1, 2, 3)]
    content = make_vcf(*records, "4 A G AD:FT 80,20:LowGQ", samples="T")
    content = content.replace("PASS", "strand_bias;germline", 1).replace("PASS", ".", 1)
    table = write_file(tmp_path, content)
    assert evaluate_variants(table)["reason"].to_list() == [
        "failed the caller's filter: strand_bias;germline",
        None,
        None,
        "failed the caller's filter: LowGQ",
    ]
    selected = evaluate_variants(table, where={"FILTER": ["PASS", "LowGQ"]})
    assert selected.select("item", "reason").rows() == [("chr1:3 A>G", None), ("chr1:4 A>G", None)]


@pytest.mark.parametrize(
    "locus",
    [
        "chr1,27000000,CA,C",
        "1,2.7e+07,ca,c",
        'Chr1,"27,000,000",CAA,CA',
        "chr1,26999999.0,GCAT,GCT",
    ],
)
def test_join_normalizes_locus(tmp_path, locus):
    table = write_file(tmp_path, make_vcf("27000000 CA C,CAA AD 80,10,10", samples="T"))
    hotspots = write_file(tmp_path, f"chrom,pos,ref,alt,probability\n{locus},0.4\n", "prior.csv")
    actual = evaluate_variants(table, prior={"table": hotspots, "if_missing": {"probability": 0.1}})
    assert actual["prior_probability"].to_list() == pytest.approx([0.4, 0.1])


def test_join_trims_alleles_of_multi_allelic_record(tmp_path):
    table = write_file(tmp_path, make_vcf("5 CAA C,TAA AD 80,10,10", samples="T"))
    hotspots = write_file(tmp_path, "chrom,pos,ref,alt,probability\n1,5,C,T,0.4\n", "prior.csv")
    actual = evaluate_variants(table, prior={"table": hotspots})
    assert actual["prior_probability"].to_list() == [None, pytest.approx(0.4)]


def test_noise_counts_repeated_record_once(tmp_path):
    table = write_file(tmp_path, make_vcf(*["10 A G AD 93,7 199,1"] * 2))
    actual = evaluate_variants(table, {"samples": ["N"]}, sample="T")["log_likelihood_ratio"]
    expected = compute_inline_log_ratio(7, 100, {"alt_reads": [1], "depth": [200]})
    assert actual.to_list() == pytest.approx([expected] * 2)


def test_noise_reads_normals_from_vcf_long_or_wide_table(tmp_path):
    expected = compute_inline_log_ratio(7, 100, {"alt_reads": [1, 4], "depth": [200, 300]})
    calls = write_file(tmp_path, make_vcf("10 A G AD 93,7 199,1 296,4", samples="TMN"), "calls.vcf")
    long = write_file(tmp_path, "site,who,alt_reads,depth\ns,T,7,100\ns,M,1,200\ns,N,4,300\n")
    wide = write_file(tmp_path, "site,alt_reads,depth,a,n,b,m\ns,7,100,1,200,4,300\n", "wide.csv")
    tables = [
        evaluate_variants(calls, {"samples": ["M", "N"]}, sample="T"),
        evaluate_variants(long, {"where": {"who": ["M", "N"]}}, id="site", where={"who": "T"}),
        evaluate_variants(wide, {"alt_reads": ["a", "b"], "depth": ["n", "m"]}),
    ]
    assert [table["log_likelihood_ratio"][0] for table in tables] == pytest.approx([expected] * 3)
    assert "hide itself" in capture_error(
        evaluate_variants, calls, {"samples": ["T", "N"]}, sample="T"
    )
    assert "`alt_reads` with `depth`" in capture_error(evaluate_variants, wide, {"alt_reads": "a"})


@pytest.mark.parametrize(
    ("record", "sample", "expected"),
    [
        ("10 A G AD 9,1 9,0", None, "several samples"),
        ("10 A G AD 9,1 9,0", "t", "Did you mean 'T'"),
        ("10 A G DP 9 9", "T", "AF × DP is no substitute"),
        ("10 A G AD 9,1", "T", "line 7: this is not a complete VCF record"),
        ("ten A G AD 9,1 9,0", "T", "line 7: this is not a complete VCF record"),
        ("10 A G AD 9,x 9,0", "T", "line 7: this is not valid VCF"),
        ("10 A G AD -9,1 9,0", "T", "line 7: an allelic depth is negative"),
    ],
)
def test_read_vcf_reports_invalid_input(tmp_path, record, sample, expected):
    table = write_file(tmp_path, make_vcf(record))
    assert expected in capture_error(evaluate_variants, table, sample=sample)


def test_read_vcf_rejects_file_truncated_inside_last_count(tmp_path):
    table = write_file(tmp_path, make_vcf("10 A G AD 900,85", samples="T")[:-2])
    assert "line 7: the last line has no line terminator" in capture_error(evaluate_variants, table)
