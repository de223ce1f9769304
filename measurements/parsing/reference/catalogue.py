"""The parameters that every installation knows, with their own units and possible ranges.

A range holds whatever an instrument or a laboratory can truly report, from sewage to brine: it
catches slips of the hand, not pollution. Some start just under zero, where sensors drift and
blank-corrected results fall.
"""

from measurements.parsing.types import ParameterSpec

_MG, _UG, _COUNT = "mg/L", "µg/L", "/100 mL"

CATALOGUE: tuple[ParameterSpec, ...] = tuple(
    ParameterSpec(*row)
    for row in (
        # Oxygen and its demand
        ("DO", "Dissolved oxygen", _MG, "Çözünmüş oksijen", -0.5, 30),
        ("DOsat", "Oxygen saturation", "%", "Oksijen doygunluğu", -5, 500),
        ("BOD5", "Biochemical oxygen demand", _MG, "Biyokimyasal oksijen ihtiyacı", 0, 100_000),
        ("COD", "Chemical oxygen demand", _MG, "Kimyasal oksijen ihtiyacı", 0, 200_000),
        ("pV", "Permanganate value", _MG, "Permanganat değeri", 0, 20_000),
        ("TOC", "Total organic carbon", _MG, "Toplam organik karbon", 0, 50_000),
        ("DOC", "Dissolved organic carbon", _MG, "Çözünmüş organik karbon", 0, 50_000),
        # Physical
        ("T", "Water temperature", "°C", "Su sıcaklığı", -3, 60),
        ("pH", "pH", "", "pH", 0, 14),
        ("EC", "Electrical conductivity", "µS/cm", "Elektriksel iletkenlik", 0, 300_000),
        ("Sal", "Salinity", "ppt", "Tuzluluk", 0, 400),
        ("Turb", "Turbidity", "NTU", "Bulanıklık", -2, 100_000),
        ("Col", "Colour", "Pt-Co", "Renk", 0, 50_000),
        ("Secchi", "Secchi depth", "m", "Secchi derinliği", 0, 80),
        ("SS", "Suspended solids", _MG, "Askıda katı madde", -1, 1_000_000),
        ("TDS", "Total dissolved solids", _MG, "Toplam çözünmüş madde", 0, 500_000),
        ("TS", "Total solids", _MG, "Toplam katı madde", 0, 1_000_000),
        ("ORP", "Redox potential", "mV", "Redoks potansiyeli", -2000, 2000),
        ("Q", "Discharge", "m³/s", "Debi", -50_000, 400_000),  # tidal rivers flow backwards
        ("Stage", "Water level", "m", "Su seviyesi", -500, 6000),
        ("Depth", "Water depth", "m", "Su derinliği", -1, 11_000),
        ("AirT", "Air temperature", "°C", "Hava sıcaklığı", -70, 60),
        # Nutrients and algae
        ("NH4-N", "Ammonium nitrogen", _MG, "Amonyum azotu", -0.05, 5000),
        ("NO2-N", "Nitrite nitrogen", _MG, "Nitrit azotu", -0.05, 1000),
        ("NO3-N", "Nitrate nitrogen", _MG, "Nitrat azotu", -0.05, 2000),
        ("NOx-N", "Nitrate and nitrite nitrogen", _MG, "Nitrat ve nitrit azotu", -0.05, 2000),
        ("TKN", "Total Kjeldahl nitrogen", _MG, "Toplam Kjeldahl azotu", -0.05, 5000),
        ("Org-N", "Organic nitrogen", _MG, "Organik azot", -0.05, 5000),
        ("TN", "Total nitrogen", _MG, "Toplam azot", -0.05, 5000),
        ("TP", "Total phosphorus", _MG, "Toplam fosfor", -0.05, 2000),
        ("PO4-P", "Orthophosphate phosphorus", _MG, "Ortofosfat fosforu", -0.05, 2000),
        ("T-PO4", "Total phosphate", _MG, "Toplam fosfat", -0.05, 6000),
        ("SiO2", "Silica", _MG, "Silis", -0.05, 1000),
        ("Chla", "Chlorophyll a", _UG, "Klorofil a", -2, 20_000),
        # Major ions
        ("M-Al", "Total alkalinity", _MG, "Toplam alkalinite", -100, 100_000),
        ("P-Al", "Phenolphthalein alkalinity", _MG, "Fenolftalein alkalinitesi", 0, 50_000),
        ("TH", "Total hardness", _MG, "Toplam sertlik", 0, 200_000),
        ("Ca", "Calcium", _MG, "Kalsiyum", 0, 50_000),
        ("Mg", "Magnesium", _MG, "Magnezyum", 0, 60_000),
        ("Na", "Sodium", _MG, "Sodyum", 0, 150_000),
        ("K", "Potassium", _MG, "Potasyum", 0, 30_000),
        ("Cl", "Chloride", _MG, "Klorür", 0, 250_000),
        ("SO4", "Sulphate", _MG, "Sülfat", 0, 100_000),
        ("HCO3", "Bicarbonate", _MG, "Bikarbonat", 0, 100_000),
        ("F", "Fluoride", _MG, "Florür", 0, 3000),
        ("B", "Boron", _MG, "Bor", 0, 5000),
        ("CO2", "Carbon dioxide", _MG, "Karbondioksit", 0, 5000),
        ("H2S", "Hydrogen sulphide", _MG, "Hidrojen sülfür", 0, 2000),
        # Metals and other pollutants
        ("Al", "Aluminium", _UG, "Alüminyum", -1, 5_000_000),
        ("As", "Arsenic", _UG, "Arsenik", -1, 1_000_000),
        ("Cd", "Cadmium", _UG, "Kadmiyum", -1, 1_000_000),
        ("Cr", "Chromium", _UG, "Krom", -1, 1_000_000),
        ("Cu", "Copper", _UG, "Bakır", -1, 5_000_000),
        ("Fe", "Iron", _UG, "Demir", -1, 20_000_000),
        ("Hg", "Mercury", _UG, "Cıva", -1, 100_000),
        ("Mn", "Manganese", _UG, "Mangan", -1, 5_000_000),
        ("Ni", "Nickel", _UG, "Nikel", -1, 1_000_000),
        ("Pb", "Lead", _UG, "Kurşun", -1, 1_000_000),
        ("Se", "Selenium", _UG, "Selenyum", -1, 1_000_000),
        ("Zn", "Zinc", _UG, "Çinko", -1, 5_000_000),
        ("Phenols", "Phenols", _MG, "Fenoller", 0, 10_000),
        ("Oil", "Oil and grease", _MG, "Yağ ve gres", 0, 100_000),
        # Bacteria
        ("T-Coli", "Total coliforms", _COUNT, "Toplam koliform", 0, 1e11),
        ("F-Coli", "Faecal coliforms", _COUNT, "Fekal koliform", 0, 1e11),
        ("E-Coli", "Escherichia coli", _COUNT, "Escherichia coli", 0, 1e11),
        ("F-Strp", "Faecal streptococci", _COUNT, "Fekal streptokok", 0, 1e11),
        ("Entero", "Enterococci", _COUNT, "Enterokok", 0, 1e11),
    )
)
