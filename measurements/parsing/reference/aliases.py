"""What files call the catalogue's parameters.

A label is compared as a set of words, after `SYNONYMS` has put each into English and `FILLERS` are
dropped, so one alias covers "Oxygen, dissolved", "ÇÖZÜNMÜŞ OKSİJEN" and "oxígeno disuelto". The
catalogue's codes and names are aliases too. One that starts with ~ ranks below any other column.
"""

from measurements.parsing.text import make_key_set, split_entries

_SYNONYMS = """
    total tot toplam totales totais totale unfiltered unfltrd recoverable gesamt ges totaux
    dissolved diss dis cozunmus coz disuelto disueltos disuelta dissolvido dissolvidos filtered soluble
    dissolved filterable dissous dissoute gelost geloster geloste
    suspended sus susp askida suspendidos suspension suspenso suspensos
    suspended suspensao particulate nonfilterable abfiltrierbare
    solids solid solidos solido sld kati residue residuo residuos stoffe feststoffe matieres
    oxygen o2 oksijen oxigeno oxigenio oxy oxig ox oxygene sauerstoff sauerstoffgehalt
    saturation sat satur saturated doygunlugu doygunluk saturacion saturacao sattigung
    temperature temp tem sicaklik sicakligi temperatura temperatur
    air hava aire ar amb ambient ambiente luft
    conductivity conductance cond conduc iletkenlik iletkenligi conductividad condutividade condutancia
    conductivity conductivite leitfahigkeit
    specific sp spec especifica ozgul
    electrical electric elektriksel electrica eletrica elec electrique elektrische elektr
    nitrogen n azot azotu nitrogeno nitrogenio azoto azote stickstoff
    nitrate no3 nitrat nitrato nitratos nitrates
    nitrite no2 nitrit nitrito nitritos nitrites
    ammonium nh4 nh3 ammonia ammoniacal amonyum amonyak amonio amoniaco amoniacal amonia
    phosphorus p phosphorous fosfor fosforu fosforo fosf phos phosphore phosphor
    phosphate po4 fosfat fosfato fosfatos phosphates phosphat
    orthophosphate ortofosfat ortofosfato ortofosfatos ortof ortofos orthophospht orthop opo4
    orthophosphate orthophosphat orthophosphates
    ortho orto orta o
    reactive reactivo reativo reaktif
    organic organik organico org organique organischer
    carbon karbon carbono carbone kohlenstoff
    demand ihtiyaci demanda demande
    biochemical biyokimyasal bioquimica biological biyolojik biologica biochimique
    chemical kimyasal quimica chimique
    chlorophyll chl klorofil clorofila chlor chlorophylle
    coliform coliforms coliformes koliform colif
    faecal fecal fec fekal fecales fecais termotolerantes thermotolerant fecaux
    streptococci streptococcus streptokok streptekok estreptococos
    escherichia e escher
    alkalinity alc alk alky alkalinite alcalinidad alcalinidade alcalinite
    hardness dur sertlik sertligi dureza durete
    depth derinlik derinligi profundidad profundidade profondeur
    disk disc diski disco
    level seviye seviyesi nivel
    colour color renk cor couleur
    bottom fon fondo fundo dip fond grund sohle
    maximum 00001 max maks maksimum maximo maxima
    minimum 00002 min minimo minima
    adjusted adj corrected calibrated duzeltilmis corregido corrige korrigiert
    raw unadjusted uncorrected
"""
SYNONYMS = {word: words[0] for line in split_entries(_SYNONYMS) for words in [line.split()] for word in words}

FILLERS = make_key_set("""
    water | su | suyu | agua | of | the | in | de | da | do. | del | la | en | em | and | ve | y | plus
    field | lab | laboratory | situ | insitu | saha | arazi | campo | surface | probe | meter | sonde | sensor
    conc | concentration | concentracion | concentracao | konsantrasyonu | value | degeri | valor | result
    mean | avg | average | daily | ortalama | promedio | media | measured | reading | madde | miktari | matter
    day | days | dias | gunluk | atu | standard | conditions | winkler | optical | instantaneous | inst | l
    sample | muestra | amostra | numune | h2o | loco | sup | superficie | yuzey | top | obs | observed
    confirmed | presumptive | mf | porcentaje
    eau | à | au | du | des | taux | jours | wasser | im | gehalt | labor | laboratoire | laboratuvar
    laboratorio | terrain
""") - {"do"}

ALIASES = {
    "DO": """
        oxygen | dissolved oxygen | odo | od | ldo | rdo | hdo | d o | ~do1 | ~do2 | o diss | doxy
        disox | ço | do dissolved oxygen | rugged do | o dissolved | oxygen o""",
    "DOsat": """
        do saturation | odo saturation | od saturation | rdo saturation | dissolved oxygen saturation
        saturation | odosat | do sat p | dopct | dosaturation | do dissolved oxygen saturation
        ~odo local | ~do local | ~odo cb | ~odo eu | ~do rtb | ~odo rtb | ~dissolved oxygen local
        rugged do saturation | sauerstoffsättigung | sauerstoffsättigungsindex""",
    "BOD5": """
        bod | bod 5 | bod5w | cbo | cbo5 | boi | boi5 | boi 5 | dbo | dbo5 | dbo 5 | dbo 5 20 | dbo5 20
        biochemical oxygen demand 5 | bsb5 | bsb 5 | bsb | d b o 5 | biochemischer sauerstoffbedarf""",
    "COD": """
        koi | dqo | cqo | codcr | cod cr | chemical oxygen demand high level
        chemical oxygen demand low level | dco | d c o | csb | chemischer sauerstoffbedarf""",
    "pV": "permanganate index | codmn | cod mn | permanganat indeksi | organic madde permanganat",
    "TOC": "organic carbon | cot | tok",
    "T": """
        temperature | wtemp | wt | tw | temperature t | river temperature | stream temperature
        wassertemperatur""",
    "pH": "ph ph | potencial hidrogeno | potencial hidrogenionico | ph wert | potentiel hydrogène",
    "EC": """
        specific conductivity | spcond | spc | sc | spconductivity | ec25 | ei | ce | ~conductivity
        specific electrical conductivity | ~nlf conductivity | ~c | e iletkenlik""",
    "EC-uncompensated": """
        uncompensated conductivity | ec uncompensated | actual conductivity | full range | ~low range
        ~high range""",
    "Sal": "salinidad | salinidade | salinite | salin | salzgehalt | salinität",
    "Turb": """
        turbiedad | turbidez | turbidite | turbidityntu | turbsc | trübung
        turbidité formazine néphélométrique""",
    "Col": "true colour | colour verdadeira | colour verdadero | ~apparent colour | ~colour aparente",
    "Secchi": """
        secchi disk | secchi disk depth | transparency | trans | transparencia | seki disk | clarity
        seki disk depth | secchi transparency | secchi disk transparency | isik gecirgenligi | sichttiefe""",
    "SS": "tss | total suspended solids | akm | takm | sst | schwebstoffe | afs",
    "TDS": "dissolved solids | tcm | tckm | sdt | total dissolved",
    "TS": "tkm",
    "ORP": "redox | oxidation reduction potential | eh | potencial redox",
    "Q": """
        flow | streamflow | stream flow | flow rate | caudal | vazao | akim | river discharge
        river flow | débit | abfluss | durchfluss""",
    "Stage": "gage height | gauge height | stream stage | level | height gage | wasserstand | hauteur",
    "Depth": "dep | total depth | bottom depth | ~vertical position | sensor depth",
    "AirT": "atemp | airtemp | temperature do air | lufttemperatur",
    "NH4-N": "ammonium | total ammonium nitrogen | nh3n | nh4n | nh4f | tan | ammoniumstickstoff",
    "NO2-N": "nitrite | no2f | nitritstickstoff",
    "NO3-N": "nitrate | no3f | nitratstickstoff",
    "NOx-N": """nitrate nitrite | nox | nox nitrogen | no23 | no23f | no2no3 | no3no2 | nitrogen oxidised
        nitrogen oxidized | inorganic nitrogen nitrate nitrite""",
    "TKN": "kjeldahl nitrogen | kjeldahl | ntk | nkt | ammonium organic nitrogen",
    "TN": """
        nitrogen | nitrogen mixed forms | nt | totn | nutrient nitrogen | t azot
        nitrogen mixed forms ammonium organic nitrite nitrate | nitrogen ammonium organic nitrite nitrate
        gesamtstickstoff | azote global | tnb""",
    "TP": "phosphorus | phosphorus mixed forms | totp | t fosfor | gesamtphosphor | pges",
    "PO4-P": """orthophosphate | phosphate | ortho phosphate | phosphate phosphorus | ortho phosphorus | srp
        drp | ortho phosphate phosphorus | reactive phosphorus | orthophosphate reactive | frp | po4f""",
    "SiO2": "silicate | silice | silika | silica reactive | silicate reactive",
    "Chla": """
        chl a | chlorophyll | chlorophyll a corrected for pheophytin | chlorophyll acetone extract
        chlorophyll a free pheophytin | ~chlorophyll a relative fluorescence
        ~chlorophyll a uncorrected for pheophytin""",
    "M-Al": """
        alkalinity | alkalinity to ph 4 5 | alkalinity ph 4 5 | m alkalinity
        titre alcalimétrique complet | tac""",
    "TH": "hardness | hardness ca mg | hardness calcium magnesium | h t | gesamthärte",
    "Ca": "calcio",
    "Mg": "magnesio",
    "Na": "sodio | natrium",
    "K": "potasio | potassio | kalium",
    "Cl": "cloruro | cloruros | cloreto | cloretos | chlorure | chlorures | chlorid",
    "SO4": "sulfate | sulfato | sulfatos | sulfates | sulfat",
    "HCO3": "bicarbonato | bicarbonatos | hydrogénocarbonates | hydrogencarbonat",
    "F": "fluoruro | fluoruros | fluoreto | fluorure | fluorid",
    "B": "boro",
    "H2S": "hydrogen sulfide",
    "Al": "aluminum | aluminio",
    "As": "arsenico | arsenio | arsen",
    "Cd": "cadmio",
    "Cr": "cromo | cromio | chrome | chrom",
    "Cu": "cobre | cuivre | kupfer",
    "Fe": "hierro | ferro | fer | eisen",
    "Hg": "mercurio | mercure | quecksilber",
    "Mn": "manganeso | manganes",
    "Ni": "niquel",
    "Pb": "plomo | chumbo | plomb | blei",
    "Se": "selenio",
    "Zn": "zinco | cinc | zink",
    "Phenols": "phenol | fenol | fenoles | fenois",
    "Oil": "aceites grasas | oleos e graxas",
    "T-Coli": "totcoli | coliform | coli total",
    "F-Coli": "fecalcoli | coli fecal",
    "F-Strp": "fecalstrep",
    "E-Coli": "bacteria e coli",
    "Entero": "enterococcus | enterococos | enteroc | intestinal enterococci",
}

# Filtering a sample makes another parameter of these.
FRACTIONED = frozenset(
    split_entries("Al|As|Cd|Cr|Cu|Fe|Hg|Mn|Ni|Pb|Se|Zn|TP|TN|TKN|Org-N|T-PO4|TOC|BOD5|COD"),
)
# A unit alone can head a column, as on a hand-held meter.
IMPLIED_PARAMETERS = {"temperature": "T", "turbidity": "Turb", "conductance": "EC"}
# With no unit given, values beyond these suggest another: per cent, °F, mS/cm.
TYPICAL_RANGES = {"DO": (-0.5, 25), "DOsat": (15, 500), "T": (-3, 42), "AirT": (-70, 52), "EC": (3, 300_000)}
# Sampling changes these, so a measurement in the field is preferred to the laboratory's.
FIELD_PARAMETERS = frozenset({"DO", "DOsat", "T", "pH", "EC", "ORP"})
# Headers of one or two letters that are taken for a parameter without a unit. "PB" or "N" could be anything.
SHORT_LABELS = make_key_set("DO | OD | ÇO | O2 | pH | T | WT | TW | Q | EC | CE | SC | TN | TP | SS | pV")
