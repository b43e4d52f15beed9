"""The standard datasets: how to recognise them, and where they come from."""

from dataclasses import dataclass

_FEATURES = (
    "https://media.githubusercontent.com/media/mehryar72/RS-SUM/69461015f54ebbd2dfe21303edec46a1d41e3ad2/data"
)
_ANNOTATIONS = (
    "https://raw.githubusercontent.com/yalesong/tvsum/7bf3fb8ca032f5f4b42e22ba41f5e2490b819f96/matlab"
)
# video_1, video_2 and so on: the frame count, the name of the video's file, and its title if that differs.
_TVSUM = """\
10597 AwmHb44_ouw #1306 How to change tires for off road vehicles [Davidsfarm]
 4688 98MoyGZKHXc How to use a tyre repair kit - Which? guide
14019 J0nA4VgnoCo #0001: FLAT TIRE
 7210 gzDbaEs1Rlg ŠKODA Tips How to Repair Your Tyre
 3327 XzYM3PfTM4w When to Replace Your Tires GMC
 9671 HT5vyqe0Xaw The stuck truck of Mark, The rut that filled an afternoon.
 4468 sTEELN-vY30 BBC - Train crash 2013
 9870 vdmoEJ5YbrQ #453 girl gets van stuck in the back fourty [Davidsfarm]
 7010 xwqBXPGE9pQ Smart Electric Vehicle Balances on Two Wheels
 3995 akI8YFjEmUw Electric cars making earth more green
 4700 i3wAGJaaktw Pet Joy Spa Grooming Services | Brentwood, CA (310) 471-0088
13511 Bhxk-O1Y7Ho Vlog #509 I'M A PUPPY DOG GROOMER! September 13, 2014
 3532 0tmA_C6XwfM Nail clipper Gloria Pets professional grooming
 4853 3eYKfiOEJNs Dog Grooming in Buenos Aires
 4324 xxdtq8mxegs How to Clean Your Dog's Ears - Vetoquinol USA
 9534 WG0MBPpPC6I Mexican Fried Chicken Sandwich Recipe
 5846 Hl-__g2gn_A Reuben Sandwich with Corned Beef & Sauerkraut
 9731 Yi4Ij2NM7U4 Poor Man's Meals: Spicy Sausage Sandwich
 5742 37rzWOQsNIw Saigon Sandwich - Vietnamese Sandwiches in San Francisco CA
 6241 LRw_obCPUt0 GoogaMooga Sneak Peek Joseph Leonard's Fried Chicken Sandwich cooking video
19406 cjibtmSLxQ4 David Belle | Fondateur du parkour | Reportage de TF1
 5661 b626MiF1ew4 Charlotte Parkour | Charlotte Video Project
 5631 XkqCExn6_Us Singapore Parkour Free Running | JC Boy Late for School
 4356 GsAD1KT1xo8 Parkour Camp Leipzig
 6580 PJrm840pAUI Vivencias: Jam Parkour Viña del Mar 2012
 3312 91IHQYk1IQM Chinese New Year Parade 2012 New York City Chinatown
10917 RBCABdttQmI 2013 Alumnae Parade & Laurel Chain Ceremony
 8281 z_6gVvQb2d0 LA Kings Stanley Cup South Bay Parade 2014
17527 fWutDQy1nnY Chinatown Parade
 4005 4wU_LUjG5Ic Southend-on-Sea and Kortrijk Bike Friendly Cities Parades
 5412 VuWGsYPqAX8 Flash mob protest for Syria | Sydney, Australia, May 2012 | #Silenceisbetrayal
 3802 JKpqYvAdIsw ICC World Twenty20 Bangladesh 2014 Flash Mob - Pabna University of Science & Technology ( PUST )
13365 xmEERLqJ2kU Bluffton Teachers Flash Mob Dance (A Staff that Cares About Their Students)
 3705 byxOvuiIJV0 ICC World Twenty 20 Bangladesh 2014, Flash Mob - UITS, Chittagong (Official)
 4463 _xMr-HKMfVA CASACL - Flashmob in Copenhagen underground - Peer Gynt
 7959 WxtbjNsCQ8A Beekeeping101.mov
 4009 uGu_10sucQo A Year of Beekeeping
 2941 EE-bNr36nyA Paper Wasp Removal | From the Ground Up
 4165 Se3oxnaPsz0 9/15/11 Killer Bees Kill 1000-lb Hog in Bisbee AZ
11414 oDXZc0tZe04 Apis Mellifera in a Vertical Log Hive
 8073 qqR6AEXwxoQ Motocross Tips & Tricks : How to Whip a Motocross Bike
 5939 EYqVtI9YWJA Smage Bros. Motorcycle Stunt Show
 4931 eQu1rNs0an0 How to stop your Fixie
 4304 JgHubY5Vw3Y How to lock your bike. The RIGHT way!
 2500 iVt07TCkFM0 Pure Fix TV: How to Wheelie
15307 E11zDS9XGzg German Shepherd Dog Show (KCI) | DoHangout
 4740 NyBmCxDoHJU The Dog Show HD 720p
 3896 kLxoNp-UchI Oliver's Show - Dog's tale
 5971 jcoYJXDG9sw TODAY- Obie the obese dog works toward weight loss
 6912 -esJrBWj2d8 Will A Cat Eat Dog Food?
"""  # noqa: E501
_SUMME = """\
 4494 Air_Force_One
 4729 Base_jumping
 3341 Bearpark_climbing
 3064 Bike_Polo
 5131 Bus_in_Rock_Tunnel
 5075 Car_railcrossing
 9046 Cockpit_Landing
 1286 Cooking
 4971 Eiffel_Tower
 9721 Excavators_river_crossing
 1612 Fire_Domino
  950 Jumps
 3187 Kids_playing_in_leaves
 4608 Notre_Dame
 6096 Paintball
 3065 Playing_on_water_slide
 6683 Saving_dolphines
 2221 Scuba
 1751 St_Maarten_Landing
 3863 Statue_of_Liberty
 9672 Uncut_Evening_Flight
 5178 Valparaiso_Downhill
 4382 car_over_camera
 2574 paluma_jump
 3120 playing_ball
"""


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class StandardVideo:
    frames: int
    name: str
    """TVSum's are YouTube ids."""
    title: str = ""


def _videos(table: str) -> dict[str, StandardVideo]:
    rows = (line.split(maxsplit=2) for line in table.splitlines())
    return {f"video_{n}": StandardVideo(int(frames), *names) for n, (frames, *names) in enumerate(rows, 1)}


@dataclass(frozen=True)
class Standard:
    title: str
    terms: str
    downloads: tuple[Download, ...]
    videos: dict[str, StandardVideo]


CATALOG = {
    "tvsum": Standard(
        "TVSum",
        "TVSum (Song et al., 2015) is for non-commercial research. Yahoo Webscope terms apply.",
        (
            Download(
                f"{_FEATURES}/TVSum/eccv16_dataset_tvsum_google_pool5.h5",
                "ec9cbcc715887d30ba2ad46764cb810f07eb6d6241e96c0eac5fca51d398228b",
            ),
            Download(
                f"{_ANNOTATIONS}/ydata-tvsum50.mat",
                "6a9d2a0cee7f577736cd38ba3cdb746f86635012791eaaec933480ec00eb9d36",
            ),
        ),
        _videos(_TVSUM),
    ),
    "summe": Standard(
        "SumMe",
        "SumMe (Gygli et al., 2014) is for non-commercial research.",
        (
            Download(
                f"{_FEATURES}/SumMe/eccv16_dataset_summe_google_pool5.h5",
                "db3816d2504f322c1107fd5e4d8d612380b1f3ca9cb1e5ce06a113f6515ab278",
            ),
        ),
        _videos(_SUMME),
    ),
}
