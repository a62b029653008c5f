"""The English and Spanish words by which a claim speaks of a table, in lower case and without accents."""

import re
from typing import Literal, NamedTuple

from irisgate.documents.quantities import fold

WORD = re.compile(r"[^\W_]+(?:(?<=\d)[.,]\d+)*")


def key(word: str) -> str:
    """One form for a word's singular and plural."""
    if len(word) > 3 and word[-1] == "s" and word[-2] != "s":
        word = word[:-3] + "y" if word.endswith("ies") else word[:-1]
    return word[:-1] if len(word) > 4 and word[-1] == "e" else word


def keys(text: str) -> list[str]:
    return [key(word) for word in WORD.findall(fold(text))]


def _set(words: str) -> frozenset[str]:
    return frozenset(keys(words))


class Cue(NamedTuple):
    """A word that compares. `sign` is 1 for up and -1 for down; with `merit`, up means better rather than larger."""

    kind: Literal["than", "beats", "change", "top", "same"]
    sign: int
    merit: bool = False


_CUES = {
    Cue("than", 1): """higher greater larger bigger more longer older heavier taller dearer above mas mayor mayores
        superior superiores encima""",
    Cue("than", -1): """lower smaller less fewer shorter younger lighter cheaper below menos menor menores inferior
        inferiores debajo""",
    Cue("than", 1, True): "better stronger superior faster quicker advantage superiority mejor mejores",
    Cue("than", -1, True): "worse weaker poorer inferior slower peor peores",
    Cue("beats", 1): "exceed exceeds exceeded exceeding ahead outsold outsells supera superan supero superaron",
    Cue("beats", 1, True): """outperform outperforms outperformed outperforming beat beats beating surpass surpasses
        surpassed surpassing outscores outscored beaten supersede supersedes""",
    Cue("beats", -1, True): "underperform underperforms underperformed trails trailed lags lagged behind",
    Cue("change", 1): """rise rises rose risen rising increase increases increased increasing grow grows grew grown
        growing growth climbed jumped raises raised doubled tripled subio subieron sube suben aumento aumentaron aumenta
        aumentan crecio crecieron crece crecen duplico duplicaron triplico""",
    Cue("change", -1): """fall falls fell fallen falling decrease decreases decreased decreasing drop drops dropped
        decline declines declined shrank shrunk dipped reduce reduces reduced reducing reduction lowers halved bajaron
        bajo bajan cayo cayeron cae caen disminuyo disminuyeron disminuye descendio descendieron redujo redujeron""",
    Cue("change", 1, True): """improve improves improved improving improvement improvements boost boosts boosted
        boosting gain gains help helps helped helpful benefit benefits beneficial enhances useful effective contributes
        mejoro mejoraron mejora mejoran""",
    Cue("change", -1, True): """hurt hurts harm harms harmful degrade degrades degraded degradation worsen worsens
        worsened deteriorates detrimental empeoro empeoraron empeora""",
    Cue("top", 1): "highest largest biggest greatest most maximum longest oldest heaviest peaked maximo maxima",
    Cue("top", -1): "lowest smallest least fewest minimum shortest youngest lightest cheapest minimo minima",
    Cue("top", 1, True): "best strongest fastest",
    Cue("top", -1, True): "worst weakest poorest slowest",
    Cue("same", 0): """same equal equals equally identical unchanged flat mismo misma mismos mismas igual iguales
        similar similarly comparable comparably competitive par close""",
}
CUES = {word: cue for cue, words in _CUES.items() for word in words.split()}
ROUGHLY_SAME = frozenset(["similar", "similarly", "comparable", "comparably", "competitive", "par", "close"])
FACTORS = {"twice": 2, "double": 2, "doubled": 2, "doble": 2, "duplico": 2, "duplicaron": 2}
FACTORS |= {"tripled": 3, "triple": 3, "triplico": 3}
RANKS = {"second": 2, "third": 3, "fourth": 4, "segundo": 2, "segunda": 2, "tercer": 3, "tercero": 3, "tercera": 3}

PIVOTS = _set("than over upon compared comparison versus vs against relative que frente respecto comparado")
NEGATIONS = _set("not never cannot nor fail fails failed unable nunca tampoco")
EVERY = _set("all every each both always consistently todos todas cada ambos ambas siempre")
NONE = _set("no none neither nobody ningun ninguna ninguno nadie")
MOST = _set("most majority generally general mostly usually typically almost nearly overall mayoria casi")
SOME = _set("some several algunos algunas algun alguna")
ONLY = _set("only solo solamente unica unico")
EXCEPT = _set("except excepting exception excluding apart salvo excepto")
SUM = _set(
    "total totals totalled totaled totalling combined together altogether sum suma suman sumaron conjunto juntos"
)
MEAN = _set("average averaged averages mean avg promedio media medio")
GAP = _set("difference gap differ differs diferencia")
OTHERS = _set("""other others rest baseline previous prior existing former earlier competing competitor counterpart
    alternative art sota all any every published variant otros otras demas resto cualquier""")
REMOVAL = _set("without removing removal remove removed ablating ablation excluding dropping omitting no sin minus wo")
OWN = _set("our ours proposed nuestro nuestra propuesto")
SYSTEMS = _set("""model method approach system architecture framework algorithm technique network classifier parser
    strategy modelo metodo sistema""")
STRONGLY = _set("significant significantly substantial substantially considerably considerable much large noticeable")
HEDGES = _set("may might could would will should expect expected hope hypothesize if whether future")
WORTH = _set("important useful helpful effective beneficial contributes contribution")
PLACES = _set("in on for at across under during en para durante")

STOP = _set("""a an the and or but if of to in on at by for with from as into about than then so that this these those
    there is are was were be been being has have had do does did it its they them their he his she her we s t which who
    whose when where also while whereas el la los las un una unos unas de del al y e o que en es son fue fueron era eran
    por para con se su sus lo le ha han hay hubo esta estan estuvo mientras pero""")
# Words that add nothing to what the cells say.
GLUE = STOP | _set("""table tabla row shows shown show according segun lists listed reported reports recorded
    records posted reached reaches reach stood stands came amounted amounts made makes saw got achieved achieves
    achieve obtained obtains scored figure number amount value level respectively respectivamente between entre
    during durante across among out exactly just went however see can observe than compared comparison versus vs
    against over upon relative times veces percent point tuvo tuvieron tiene tienen registro registraron alcanzo
    alcanzaron obtuvo numero importe valor cantidad frente respecto desde hasta works work belongs based located
    lives trabaja trabajan vive pertenece accounted accounts account represented represents represento supuso share
    many much one other others any rest otros otras demas resto cualquier remained stayed mantuvo mantuvieron item
    entries company empresa people personas""")
# Words for whatever a table of results measures.
RESULTS = _set("""performance perform performs performed performing result score metric measure accuracy accurate
    quality value number rendimiento resultado puntuacion""")
# Words that do not single out a row or column unless they are its whole name.
GENERAL = (
    GLUE
    | SYSTEMS
    | _set("""performance result score metric task data dataset set based using use feature training trained et al
    no not only all each both most more less best better high low w new different non our per total average learning
    information general large small first second two three same""")
)

# Each line holds the names of one measure, and the words that imply it. An arrow says which way is better.
_MEASURES = """
    ↑ revenue turnover ingresos facturacion facturo facturaron
    ↑ sales sold sell outsold ventas vendio vendieron vendidas vendidos
    ↑ profit beneficio ganancia
    ↑ margin margen
    ↓ cost price priced cheaper cheapest expensive dearer precio coste costo cuesta cuestan caro cara barato barata
    ↓ expenses spending spent spend gastos gasto gastaron
    - rent pays pay paid cheaper cheapest expensive alquiler renta paga pagan caro cara barato barata
    - salary wage earns earn earned paid salario sueldo gana ganan cobra cobran
    - age old older oldest younger youngest aged edad joven
    - weight weighs heavier heaviest lighter lightest peso pesa
    - deposit fianza deposito
    - budget presupuesto
    - stock inventory existencias
    - headcount employees staff empleados plantilla
    - area size superficie
    ↓ incidents incidentes incidencias
    ↓ complaints quejas reclamaciones
    ↓ time duration latency runtime faster fastest slower slowest quicker tiempo duracion
    ↑ speed throughput faster fastest slower slowest velocidad
    ↑ accuracy acc accurate exactitud
    ↑ precision prec p
    ↑ recall rec r
    ↑ f1 f fscore
    ↑ bleu
    ↑ rouge
    ↑ meteor
    ↑ auc
    ↑ correlation pearson spearman
    ↓ error err errores
    ↓ perplexity ppl
    - parameters params size
"""
SYNONYMS = [frozenset(keys(line)) for line in _MEASURES.strip().splitlines()]
MEASURES = frozenset(word for group in SYNONYMS for word in group if len(word) > 1)
_BY_ARROW = {arrow: _set(" ".join(line for line in _MEASURES.splitlines() if arrow in line)) for arrow in "↑↓"}
HIGHER_IS_BETTER = _BY_ARROW["↑"] | _set("score rating yield uptime satisfaction puntuacion")
LOWER_IS_BETTER = _BY_ARROW["↓"] | _set("""loss wer cer ter eer mae mse rmse nll fid rank distance defects downtime
    delay churn accidents injuries failures arrears debt retraso averias""")
# Columns that describe a run rather than score it.
SIDELINES = _set("params parameters size time speed epochs iters iterations std sd support n count dim layers memory")
TRADE = frozenset(word for group in SYNONYMS[:14] for word in group) - _set("margin weight age size cost old")
RESEARCH = _set("""model method system accuracy acc f1 bleu rouge precision recall auc score baseline dataset evaluation
    ablation performance results correlation perplexity error task test dev corpus experiment training embeddings""")
# A column with one of these is not the plain measure that the rest of its header names.
QUALIFIERS = _set("target budget forecast planned plan expected previous change growth per objetivo previsto variacion")
KEYS = _set("""year ano id no code codigo unit room flat apartment floor piso habitacion invoice factura order
    pedido week semana ref reference sku ticket ext extension phone telefono zip""")
